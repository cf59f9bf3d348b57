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

from p2v_stream.errors import P2VError
from p2v_stream.model.tables import NotFinite
from p2v_stream.settings import Settings
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.state.journal import Batch
from p2v_stream.state.room import NoRoom
from p2v_stream.streaming.connections.redis import RedisFailure
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.monitoring.topic_monitor import TopicMonitor
from p2v_stream.streaming.monitoring.trainer_metrics import TrainerMetrics
from p2v_stream.streaming.pacing import Budget, Every
from p2v_stream.streaming.sinks.redis.ownership import Ownership
from p2v_stream.streaming.sinks.redis.sink import RedisSink
from p2v_stream.streaming.trainer.checkpointer import Checkpointer
from p2v_stream.streaming.trainer.delta_reader import DeltaReader
from p2v_stream.streaming.trainer.forecasting import Forecasting

SLICE = 40_000  # pairs a thread: a few milliseconds, which is all that an arrival waits
CALM_SLICE = 4 * SLICE  # between slices Kafka is polled, which takes time even if it has nothing
SNAPSHOTS_SHARE, INDEX_SHARE = 0.1, 0.03  # of the time, while there is other work
CALM_SHARE = 0.5  # for snapshots, while there is none
CHECK_SECONDS = 2
CHECKS_SHARE = 0.3  # while a Redis that hangs makes each one slow
CALM_SECONDS, QUIET_SECONDS = 0.2, 1  # with no arrival, and with no training either
MOST_ROLLBACKS = 3  # at one place in the stream

log = logging.getLogger(__name__)


def run_trainer(
    path: Path, settings: Settings, stop: Event, accept_loss: bool = False, take_over: bool = False
) -> None:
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
        while not stop.is_set():
            state = folder.load_to_write(settings, accept_loss)
            if not monitor.wait_for_kafka(stop):
                return
            reader = DeltaReader(settings, monitor, state.position, accept_loss)
            ownership = Ownership(state, path, reader, take_over)
            try:
                with closing(reader):
                    if _wait_for_owner(ownership, state, health, stop):
                        Trainer(folder, state, reader, ownership, metrics, health).run(stop)
            except NotFinite:
                failed_at.append(state.position)
                if failed_at.count(state.position) >= MOST_ROLLBACKS:
                    raise
                log.error("A vector is not finite. Going back to the last checkpoint.")
                metrics.rolled_back()
                health.phase = "starting"
            del state, ownership
            gc.collect()  # there may not be room for two libraries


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


def _wait_for_owner(ownership: Ownership, state: State, health: Health, stop: Event) -> bool:
    """A library that is new to the topic reads none of it until Redis has said whose it is."""
    for attempt in count():
        try:
            ownership.check()
        except RedisFailure as error:
            if state.sound and not ownership.has_read_topic:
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
        ownership: Ownership,
        metrics: TrainerMetrics,
        health: Health,
    ) -> None:
        self._state, self._engine, self._reader = state, state.engine, reader
        self._ownership, self._metrics, self._health = ownership, metrics, health
        self._checkpointer = Checkpointer(folder, state, metrics, health)
        self._forecasting = Forecasting(state.engine, folder.cache)
        self._sink = RedisSink(state, self._forecasting)
        self._checking, self._measuring = Budget(), Every(1)
        self._snapshots, self._steps, self._indexing = Budget(), Budget(), Budget()
        self._waiting: Batch | None = None  # read, but not yet journaled
        self._changed_since: float | None = None  # the first change after the last snapshot began
        self._last_work = 0.0

    def run(self, stop: Event) -> None:
        n_papers, offset = self._engine.library.ids.n_papers, self._state.position.next_offset
        log.info("Training %d papers, from offset %d", n_papers, offset)
        self._engine.placement.prepare()
        self._check_redis()
        try:
            while not stop.is_set():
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
        can_train = self._engine.schedule.owed and not self._checkpointer.saving
        quiet = time.time() - self._last_work > QUIET_SECONDS
        has_work = can_train or (quiet and (self._sink.busy or self._sink.indexing))
        self._take_arrivals(wait_ms=0 if has_work else 5 if self._sink.busy else 100)
        if can_train:
            before = self._engine.pairs_trained.copy()
            pairs = CALM_SLICE if self._is_calm() else SLICE
            self._engine.train(pairs * self._engine.settings.threads)
            self._metrics.trained(self._engine.pairs_trained - before)
            self._checkpointer.note_change()
            self._note_work()
        if self._forecasting.advance(quiet):
            self._note_change()
        self._advance_publishing(quiet)
        self._health.beat, self._health.redis_up = time.time(), self._sink.healthy
        if self._measuring.is_due():
            self._health.lag = self._reader.lag()
            self._metrics.measure(self._engine)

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
        self._sink.publish(changes)
        self._metrics.applied(batch.deltas, published=self._sink.connected)
        self._forecasting.stale = True
        return self._note_work()

    def _is_calm(self) -> bool:
        return self._sink.seconds_since_arrival > CALM_SECONDS

    def _note_work(self) -> None:
        self._last_work = time.time()
        self._note_change()

    def _note_change(self) -> None:
        self._changed_since = self._changed_since or time.time()
        self._health.unpublished_since = self._health.unpublished_since or self._changed_since

    def _advance_publishing(self, quiet: bool) -> None:
        if self._checking.allows(CHECKS_SHARE, 0.05 if self._sink.waiting else CHECK_SECONDS):
            with self._checking.spending():
                self._check_redis()
        self._sink.publish_forecasts()
        if self._sink.busy:
            training_comes_first = self._engine.schedule.owed and self._sink.is_whole
            has_way = self._is_calm() and not training_comes_first
            if self._steps.allows(1 if has_way else SNAPSHOTS_SHARE):
                with self._steps.spending(), self._snapshots.spending():
                    is_whole = self._sink.step()
                if is_whole:
                    self._health.unpublished_since = self._changed_since
                    self._metrics.published(self._engine, self._snapshots.spent)
        elif self._changed_since and self._snapshots.allows(
            CALM_SHARE, 0 if quiet else self._engine.settings.snapshot_seconds
        ):
            self._sink.begin_snapshot()
            self._changed_since = None
        elif self._sink.indexing and self._indexing.allows(1 if quiet else INDEX_SHARE):
            with self._indexing.spending():
                self._sink.index()

    def _check_redis(self) -> None:
        self._sink.check(lambda: self._ownership.allows_writing(self._checkpointer.has_saved))
        self._health.phase = "standby" if self._ownership.is_standby else "running"

    def _publish_the_rest(self) -> None:
        self._sink.check(lambda: self._ownership.allows_writing(has_saved=False))
        for _ in range(2):  # the snapshot under way, then one of the final vectors
            while self._sink.busy:
                self._sink.step()
            if self._changed_since:
                self._sink.begin_snapshot()
                self._changed_since = None
