"""`p2v trainer`: it takes the folder's lock, loads the library, and runs the writer on it."""

import gc
import logging
import sys
import time
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from threading import Event

from threadpoolctl import threadpool_limits

from p2v_stream.errors import NotFinite, P2VError
from p2v_stream.library.library import Library
from p2v_stream.settings import Settings
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.state.working_copy import WorkingCopy
from p2v_stream.streaming.connections.redis import RedisConnection, RedisFailure
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.monitoring.topic_monitor import TopicMonitor
from p2v_stream.streaming.monitoring.trainer_metrics import TrainerMetrics
from p2v_stream.streaming.trainer.delta_reader import DeltaReader
from p2v_stream.streaming.trainer.ownership import Ownership
from p2v_stream.streaming.trainer.supervisor import check_sinks
from p2v_stream.streaming.trainer.writer import Writer

MOST_ROLLBACKS = 3  # at one place in the stream

log = logging.getLogger(__name__)


def run_trainer(
    path: Path, settings: Settings, stop: Event, accept_loss: bool = False, take_over: bool = False
) -> None:
    check_sinks(settings)
    folder, health = StateFolder(path), Health()
    if "threads" not in settings.model_fields_set:  # a core is left for Kafka's client and Redis's
        settings = settings.model_copy(update={"threads": max(settings.threads - 1, 1)})
    sys.setswitchinterval(0.001)  # the threads that save and watch must soon give way
    threadpool_limits(1)
    metrics = TrainerMetrics(settings, health)
    with ExitStack() as stack:
        if not _wait_for_lock(folder, stack, health, stop):
            return
        health.home = folder.identity()
        monitor, failed_at = stack.enter_context(closing(TopicMonitor(settings, health))), []
        following: State | None = None
        while not stop.is_set():
            state = following or folder.load_to_write(settings, accept_loss, verify=True)
            following = None
            _warn_of_unknown_attributes(state.engine.library, settings)
            if not monitor.wait_for_kafka(stop):
                return
            reader = DeltaReader(settings, monitor, state.position, accept_loss)
            redis = RedisConnection(settings)
            ownership = Ownership(redis, state, reader, path, take_over)
            is_new_to_topic = bool(state.sound) and not reader.is_resuming
            try:
                with closing(reader):
                    if _wait_for_owner(ownership, is_new_to_topic, health, stop):
                        Writer(folder, state, reader, redis, ownership, metrics, health).run(stop)
                if not stop.is_set():
                    following = _after_rebuild(WorkingCopy(folder), state, settings)
                    metrics.model_replaced()
            except NotFinite:
                failed_at.append(state.position)
                if failed_at.count(state.position) >= MOST_ROLLBACKS:
                    raise
                log.error("A vector is not finite. Going back to the last checkpoint.")
                metrics.rolled_back()
                health.phase = "starting"
            del state, ownership
            gc.collect()  # there may not be room for two libraries


def _warn_of_unknown_attributes(library: Library, settings: Settings) -> None:
    known = sorted({"venue", "year", *library.facets.fields()})
    if library.ids.n_papers and (unknown := sorted({*settings.attribute} - {*known})):
        said = ", ".join(unknown), ", ".join(known)
        log.warning("No paper has the attribute %s yet. The known fields are: %s.", *said)


def _after_rebuild(working: WorkingCopy, state: State, settings: Settings) -> State:
    """The rebuilt library that is on offer or, if there is none to use, the one that it has."""
    if working.offered() in (None, state.rebuild):
        return state
    try:
        rebuilt = working.adopt(state, settings)
    except (P2VError, OSError) as error:
        log.warning("The rebuild is not taken. %s", error)
        working.refuse(f"The trainer did not take the rebuild. {error}")
        return state
    log.info("Taking over the rebuilt library, in the space %s", rebuilt.model.space)
    return rebuilt


def _wait_for_lock(folder: StateFolder, stack: ExitStack, health: Health, stop: Event) -> bool:
    while not stop.is_set():
        try:
            stack.enter_context(folder.lock())
        except FolderInUse as error:
            if health.phase != "standby":
                log.info("%s Standing by.", error)
            health.phase, health.beat = "standby", time.time()
            time.sleep(0.5)
        else:
            health.phase = "starting"
            return True
    return False


def _wait_for_owner(
    ownership: Ownership, is_new_to_topic: bool, health: Health, stop: Event
) -> bool:
    """A library that is new to the topic reads none of it until Redis has said whose it is."""
    for attempt in count():
        try:
            ownership.check()
        except RedisFailure as error:
            if is_new_to_topic:
                if not attempt:
                    log.warning("%s Waiting for it, to see whose namespace this is.", error)
                health.beat = time.time()
                if not stop.wait(1):
                    continue
        break
    return not stop.is_set()
