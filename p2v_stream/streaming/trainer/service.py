"""The one writer of a library: it applies deltas, publishes vectors, trains and saves."""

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
from p2v_stream.settings import Settings
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.state.journal import Batch
from p2v_stream.state.room import NoRoom
from p2v_stream.state.working_copy import WorkingCopy
from p2v_stream.streaming.alerting.schedule import Alerting
from p2v_stream.streaming.connections.redis import RedisConnection, RedisFailure
from p2v_stream.streaming.monitoring.health import Health, SinkHealth
from p2v_stream.streaming.monitoring.topic_monitor import TopicMonitor
from p2v_stream.streaming.monitoring.trainer_metrics import TrainerMetrics
from p2v_stream.streaming.pacing import Every
from p2v_stream.streaming.publishing.forecasting import Forecasting
from p2v_stream.streaming.sinks.redis.ownership import Ownership
from p2v_stream.streaming.trainer.checkpointer import Checkpointer
from p2v_stream.streaming.trainer.delta_reader import DeltaReader
from p2v_stream.streaming.trainer.publishers import Publishers, check_sinks
from p2v_stream.streaming.trainer.reindexing import Reindexing

SLICE = 40_000  # pairs a thread: a few milliseconds, which is all that an arrival waits
CALM_SLICE = 4 * SLICE  # between slices Kafka is polled, which takes time even if it has nothing
CALM_SECONDS, QUIET_SECONDS = 0.2, 1  # with no arrival, and with no training either
MOST_ROLLBACKS = 3  # at one place in the stream

log = logging.getLogger(__name__)


def run_trainer(
    path: Path, settings: Settings, stop: Event, accept_loss: bool = False, take_over: bool = False
) -> None:
    check_sinks(settings)
    folder, health = StateFolder(path), Health()
    if "threads" not in settings.model_fields_set:  # a core is left for Kafka's client and Redis's
        settings = settings.model_copy(update={"threads": max(settings.threads - 1, 1)})
    sys.setswitchinterval(0.001)  # the threads that save and forecast must soon give way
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
            if not monitor.wait_for_kafka(stop):
                return
            reader = DeltaReader(settings, monitor, state.position, accept_loss)
            redis = RedisConnection(settings)
            ownership = Ownership(redis, state, reader, path, state.engine.space, take_over)
            is_new_to_topic = bool(state.sound) and not reader.is_resuming
            try:
                with closing(reader):
                    if _wait_for_owner(ownership, is_new_to_topic, health, stop):
                        Trainer(folder, state, reader, redis, ownership, metrics, health).run(stop)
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


def _after_rebuild(working: WorkingCopy, state: State, settings: Settings) -> State:
    """The rebuilt library that is on offer or, if that cannot be used, the one that it has."""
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


class Trainer:
    """One loop. Arrivals come first, and all else is done in slices between them."""

    def __init__(
        self,
        folder: StateFolder,
        state: State,
        reader: DeltaReader,
        redis: RedisConnection,
        ownership: Ownership,
        metrics: TrainerMetrics,
        health: Health,
    ) -> None:
        self._state, self._engine, self._reader = state, state.engine, reader
        self._ownership, self._metrics, self._health = ownership, metrics, health
        self._checkpointer = Checkpointer(folder, state, metrics, health)
        self._forecasting = Forecasting(state.engine, folder.cache)
        self._publishers = Publishers(state.engine, self._forecasting, redis, ownership)
        self._alerting = Alerting(state.engine, folder.path, ownership.allows_other_sinks)
        self._reindexing, self._measuring = Reindexing(state.indexes), Every(1)
        self._working_copy, self._looking = WorkingCopy(folder), Every(0.5)
        self._waiting: Batch | None = None  # read, but not yet journaled
        self._last_work = 0.0

    def run(self, stop: Event) -> None:
        """Until it is stopped, or a rebuild is ready to take over."""
        with closing(self._publishers), closing(self._alerting):
            self._run(stop)

    def _run(self, stop: Event) -> None:
        n_papers, offset = self._engine.library.ids.n_papers, self._state.position.next_offset
        log.info("Training %d papers, from offset %d", n_papers, offset)
        self._engine.placement.prepare()
        self._publishers.start()
        self._report_health()
        try:
            while not stop.is_set():
                if self._is_offered_a_rebuild():
                    return
                self._turn()
            self._checkpointer.close(save=True)
        except NoRoom as error:
            self._publish_the_rest()
            raise P2VError(
                f"{error} Free that much and start the trainer again: its journal and Kafka hold "
                "every event, and Redis stays as it is."
            ) from None
        finally:
            self._checkpointer.close(save=False)
        self._publish_the_rest()
        log.info("Stopped at offset %d", self._state.position.next_offset)

    def _turn(self) -> None:
        self._checkpointer.advance()
        can_train = self._engine.schedule.owed
        quiet = time.time() - self._last_work > QUIET_SECONDS
        has_chores = (
            self._publishers.has_chores or self._reindexing.busy or self._alerting.has_chores
        )
        has_work = can_train or self._alerting.busy or (quiet and has_chores)
        self._take_arrivals(wait_ms=0 if has_work else 5 if self._publishers.busy else 100)
        self._alerting.advance(self._is_calm(), quiet)
        if can_train:
            before = self._engine.pairs_trained.copy()
            pairs = CALM_SLICE if self._is_calm() else SLICE
            self._engine.train(pairs * self._engine.settings.threads)
            self._metrics.trained(self._engine.pairs_trained - before)
            self._checkpointer.note_change()
            self._note_work()
        if not self._engine.schedule.owed and self._engine.sweep.is_owed:
            self._engine.publish()
            self._publishers.note_change()
        if self._forecasting.advance(quiet):
            self._publishers.note_change()
        if not self._engine.starting and self._reindexing.advance(quiet):
            self._checkpointer.note_change()
        self._advance_publishing(quiet)
        self._report_health()
        if self._measuring.is_due():
            self._health.lag = self._reader.lag()
            self._metrics.measure(self._engine, self._engine.schedule.owed)

    def _take_arrivals(self, wait_ms: int) -> None:
        """The journal comes before Redis, so a reader of the folder knows every paper there."""
        if not (batch := self._waiting or self._reader.poll(wait_ms)):
            return
        self._waiting = None if self._checkpointer.record(batch) else batch
        if self._waiting:
            return time.sleep(max(wait_ms, 10) / 1000)
        self._metrics.arriving(self._engine, batch.deltas)
        changes = self._engine.apply(batch.deltas)
        self._state.position = batch.position or self._state.position
        self._reader.confirm()
        self._publishers.publish(changes, self._metrics.latency_timer(batch.deltas))
        self._metrics.applied(batch.deltas)
        self._forecasting.stale = True
        return self._note_work()

    def _is_offered_a_rebuild(self) -> bool:
        """Not during a save, which arrivals would have to wait for."""
        may_look = not self._checkpointer.saving and self._looking.is_due()
        return may_look and self._working_copy.offered() not in (None, self._state.rebuild)

    def _is_calm(self) -> bool:
        return self._publishers.seconds_since_arrival > CALM_SECONDS

    def _note_work(self) -> None:
        self._last_work = time.time()
        self._publishers.note_change()

    def _advance_publishing(self, quiet: bool) -> None:
        self._ownership.may_replace = self._checkpointer.has_saved
        training = bool(self._engine.schedule.owed)
        if (seconds := self._publishers.advance(self._is_calm(), quiet, training)) is not None:
            self._metrics.published(self._engine, seconds)

    def _report_health(self) -> None:
        health = self._health
        health.beat = time.time()
        alerts = SinkHealth(self._alerting.behind_since, self._alerting.n_sent)
        self._publishers.report(health, alerts)
        health.phase = "standby" if self._ownership.is_standby else "running"

    def _publish_the_rest(self) -> None:
        self._ownership.may_replace = False  # a trainer that is stopping replaces nobody
        self._publishers.finish()
