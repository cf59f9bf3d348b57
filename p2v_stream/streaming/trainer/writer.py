"""The trainer's loop. It journals, applies, places, sends the first vector, trains and saves."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from threading import Event

from p2v_stream.errors import P2VError
from p2v_stream.model.holding import StoredSample
from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.journal import Batch
from p2v_stream.state.room import NoRoom
from p2v_stream.state.working_copy import WorkingCopy
from p2v_stream.streaming.connections.redis import RedisConnection
from p2v_stream.streaming.followers.link import Order
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.monitoring.trainer_metrics import TrainerMetrics
from p2v_stream.streaming.pacing import Every
from p2v_stream.streaming.trainer.checkpointer import Checkpointer
from p2v_stream.streaming.trainer.delta_reader import DeltaReader
from p2v_stream.streaming.trainer.first_vectors import FirstVectors
from p2v_stream.streaming.trainer.namespace import Namespace
from p2v_stream.streaming.trainer.ownership import Ownership
from p2v_stream.streaming.trainer.supervisor import Supervisor

# A few milliseconds each, which is all that an arrival waits.
PAIRS_PER_SLICE, ROWS_PER_SLICE = 40_000, 256
IDLE_SECONDS = 0.5  # with no arrival, after which the vectors that have moved are published
INDEX_SECONDS = 2  # between looks at whether an index is stale

log = logging.getLogger(__name__)


class Writer:
    """Each turn takes what has arrived, and then does one slice of other work."""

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
        self._working_copy, self._settings = WorkingCopy(folder), state.engine.settings
        self._checkpointer = Checkpointer(folder, state, metrics, health)
        self._first_vectors = FirstVectors(redis, state.engine, ownership.position)
        self._supervisor = Supervisor(folder.path, self._settings, health)
        self._namespace = Namespace(redis, ownership, health)
        self._slices: deque[Callable[[], bool]] = deque([self._train, self._sweep, self._reindex])
        self._sweeping, self._indexing = (
            Every(self._settings.snapshot_seconds),
            Every(INDEX_SECONDS),
        )
        self._looking, self._measuring = Every(0.1), Every(1)
        self._index_steps: Iterator[None] | None = None
        self._waiting: Batch | None = None  # read, but not yet journaled
        self._unjournaled: deque[tuple[Batch, bool]] = deque()  # entries, and which are edits
        self._last_arrival = self._sweep_began = time.monotonic()
        self._is_publishing = self._has_left_space = False
        self._stored: StoredSample | None = None
        self._stored_at = 0  # the library's papers then

    def run(self, stop: Event) -> None:
        """Until it is stopped, a rebuild is ready to take over, or the space has changed."""
        with ExitStack() as stack:
            for part in (self._supervisor, self._namespace, self._first_vectors):
                stack.enter_context(closing(part))
            stack.callback(self._checkpointer.close, save=False)
            self._begin()
            is_busy = False
            while not stop.is_set():
                self._checkpointer.advance()
                self._take_arrivals(0 if is_busy else 5 if self._first_vectors.waiting else 100)
                is_busy = self._do_a_slice()
                if self._looking.is_due():
                    self._look_round()
                    if self._has_left_space or self._is_offered_a_rebuild():
                        return
            self._finish()

    def _begin(self) -> None:
        engine, offset = self._engine, self._state.position.next_offset
        log.info("Training %d papers, from offset %d", engine.library.ids.n_papers, offset)
        engine.placement.prepare()
        if engine.table.n_papers < engine.library.ids.n_papers:
            engine.publish()
        engine.table.begin_run()
        self._checkpointer.advance()
        self._log_entry(is_edit=True)
        self._metrics.swept(engine, time.monotonic() - self._sweep_began)
        self._check_space()
        self._look_round()

    def _take_arrivals(self, wait_ms: int) -> None:
        """The journal comes before Redis, so a reader of the folder knows every paper there."""
        self._first_vectors.send()
        if not (batch := self._waiting or self._reader.poll(wait_ms)):
            return
        is_journaled = self._journal_entries() and self._checkpointer.record(batch)
        self._waiting = None if is_journaled else batch
        if self._waiting:
            return time.sleep(max(wait_ms, 10) / 1000)
        self._metrics.arriving(self._engine, batch.deltas)
        changes = self._engine.apply(batch.deltas)
        self._state.position = batch.position or self._state.position
        self._reader.confirm()
        if self._log_entry(is_edit=True) and self._is_publishing:
            self._first_vectors.add(changes.arrived, self._metrics.latency_timer(batch.deltas))
            self._first_vectors.send()
        self._metrics.applied(batch.deltas)
        self._last_arrival = time.monotonic()
        return None

    def _log_entry(self, is_edit: bool) -> bool:
        self._unjournaled.append((Batch(published=self._engine.table.last_entry()), is_edit))
        return self._journal_entries()

    def _journal_entries(self) -> bool:
        """False while the disk is full."""
        while self._unjournaled and self._checkpointer.record(self._unjournaled[0][0]):
            batch, is_edit = self._unjournaled.popleft()
            assert batch.published
            self._supervisor.note_entry(batch.published.version, is_edit)
        return not self._unjournaled

    def _do_a_slice(self) -> bool:
        """The kinds of work take turns. Returns whether any had something to do."""
        for _ in range(len(self._slices)):
            self._slices.rotate(-1)
            if self._slices[-1]():
                return True
        return False

    def _train(self) -> bool:
        if has_backlog := bool(self._engine.schedule.backlog):
            before, was_starting = self._engine.pairs_trained.copy(), self._engine.starting
            self._engine.train(PAIRS_PER_SLICE * self._settings.threads)
            self._metrics.trained(self._engine.pairs_trained - before)
            self._checkpointer.note_change()
            if was_starting and not self._engine.starting:  # readers get its fit by a checkpoint
                self._checkpointer.is_wanted |= self._engine.placement.encoder_view.is_used
        return has_backlog

    def _sweep(self) -> bool:
        engine, sweep = self._engine, self._engine.sweep
        if sweep.is_pending and not sweep.is_released:
            is_idle = time.monotonic() - self._last_arrival > IDLE_SECONDS
            if (is_idle and not engine.schedule.backlog) or self._sweeping.is_due():
                sweep.release()
                self._sweep_began = time.monotonic()
        if not (self._journal_entries() and sweep.is_released):
            return False
        version = engine.table.version
        engine.publish_some(ROWS_PER_SLICE)
        if engine.table.version > version:
            self._log_entry(is_edit=False)
        if not sweep.is_released:
            self._metrics.swept(engine, time.monotonic() - self._sweep_began)
            self._check_space()
        return True

    def _check_space(self) -> None:
        """Vectors that users stored must stay usable, or else the space must change."""
        engine, space, n_papers = self._engine, self._engine.space, self._engine.table.n_papers
        if engine.starting or engine.provisional:
            return
        if self._stored:
            self._stored.leave_space_if_moved()
        if engine.space != space:
            engine.table.branch()  # readers go on with the old one until the next checkpoint
            engine.table.reissue()
            self._checkpointer.note_change()
            self._has_left_space, self._is_publishing = True, False
        elif n_papers >= 2 * self._stored_at and not engine.schedule.backlog:
            self._stored, self._stored_at = StoredSample(engine), n_papers

    def _reindex(self) -> bool:
        """The readers' indexes are saved with the library."""
        indexes = self._state.indexes
        if self._index_steps:
            for _ in self._index_steps:
                self._checkpointer.note_change()
                return True
            self._index_steps = None
        elif self._indexing.is_due() and not self._engine.starting:
            indexes.catch_up()  # in small parts, so that a checkpoint has little to do
            self._index_steps = indexes.rebuild()
        return bool(self._index_steps)

    def _look_round(self) -> None:
        self._namespace.check()
        self._ownership.may_replace = self._checkpointer.has_saved
        self._give_orders()
        health = self._health
        health.beat, health.n_suggestible = time.time(), self._engine.table.n_suggestible
        health.phase = "standby" if self._ownership.is_standby else "running"
        self._supervisor.report()
        if self._measuring.is_due():
            health.lag = self._reader.lag()
            self._metrics.measure(self._engine, self._engine.schedule.backlog)

    def _give_orders(self) -> None:
        """Nothing is published until a checkpoint holds the library."""
        permit = self._ownership.permit
        if self._ownership.has_new_claim:  # the sinks may hold another folder's vectors
            self._ownership.has_new_claim = False
            self._engine.table.reissue()
            self._log_entry(is_edit=True)
        if self._checkpointer.has_saved:
            self._supervisor.order = Order(permit, self._engine.provisional)
            if permit.redis and not (self._is_publishing or self._has_left_space):
                log.info("Publishing to Redis")
            self._is_publishing = permit.redis and not self._has_left_space

    def _is_offered_a_rebuild(self) -> bool:
        """Not during a save, which arrivals would have to wait for."""
        is_saving = self._checkpointer.saving
        return not is_saving and self._working_copy.offered() not in (None, self._state.rebuild)

    def _finish(self) -> None:
        """The followers catch up before the last saves, which may remove the journals."""
        self._ownership.may_replace = False  # a trainer that is stopping replaces nobody
        self._engine.sweep.release()
        while self._sweep():
            pass
        self._checkpointer.wait()
        self._namespace.look()
        self._give_orders()
        if not self._has_left_space:  # the followers would first need a checkpoint in it
            self._supervisor.finish()
        self._supervisor.report()
        self._namespace.look()
        try:
            self._checkpointer.close(save=True)
        except NoRoom as error:
            raise P2VError(
                f"{error} Free that much and start the trainer again: its journal and Kafka hold "
                "every event, and Redis stays as it is."
            ) from None
        log.info("Stopped at offset %d", self._state.position.next_offset)
