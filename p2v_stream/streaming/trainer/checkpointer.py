"""The trainer's writes to its folder. A full disk delays them, and loses nothing."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.journal import Batch, Journal
from p2v_stream.state.purge import PurgeRequests
from p2v_stream.state.room import NoRoom
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.monitoring.trainer_metrics import TrainerMetrics
from p2v_stream.streaming.pacing import SAVING_SHARE, Every

# A journal's text is held in memory until a checkpoint, and a restart has to replay it.
LONGEST_JOURNAL = 48 << 20
JOURNAL_BYTES_PER_PAPER = 32
WITH_VECTORS = 4  # times as long, since those are quick to replay
RETRY_SECONDS = PREPARING_SECONDS = 10

log = logging.getLogger(__name__)


class Checkpointer:
    def __init__(
        self, folder: StateFolder, state: State, metrics: TrainerMetrics, health: Health
    ) -> None:
        self._folder, self._state, self._metrics, self._health = folder, state, metrics, health
        self._writer = ThreadPoolExecutor(1, "save")
        self._requests, self._looking = PurgeRequests(folder, state), Every(0.2)
        self._journal: Journal | None = None
        self._delta_bytes = 0  # in that journal
        self._unsaved_bytes = 0  # of deltas in the journals before it that no checkpoint holds yet
        self._saving: Future[None] | None = None
        self._began = self._due = self._not_before = self._prepared_by = 0.0
        self._changed_since: float | None = None  # the first change after the last save began
        self._must_save = True  # a journal may only follow a checkpoint that this trainer began
        self.has_saved = self.is_wanted = False  # the last brings the next save forward

    @property
    def saving(self) -> bool:
        return self._saving is not None

    def note_change(self) -> None:
        self._changed_since = self._changed_since or time.time()
        self._health.unsaved_since = self._health.unsaved_since or self._changed_since

    def record(self, batch: Batch) -> bool:
        """False if the batch could not be journaled, and so must wait."""
        is_overlong = self._unsaved_bytes + self._delta_bytes > 2 * self._longest()
        if not self._journal or (batch.deltas and is_overlong):
            return False
        try:
            size = self._journal.size
            self._journal.append(batch)
        except OSError as error:
            self._fail(error)
            return False
        self._delta_bytes += (self._journal.size - size) * bool(batch.deltas)
        self._health.disk_ok |= not self._must_save
        self.note_change()
        return True

    def advance(self) -> None:
        if self._saving:
            if self._saving.done():
                self._finish(self._saving)
        elif self._prepared_by or (time.time() >= self._not_before and self._should_save()):
            self._prepared_by = self._prepared_by or time.time() + PREPARING_SECONDS
            is_late = not self._journal or time.time() > self._prepared_by
            if is_late or self._state.store.prepare_save():
                self._prepared_by = 0
                self._begin()

    def wait(self) -> None:
        """For the save that is under way."""
        if self._saving:
            self._finish(self._saving)

    def close(self, save: bool) -> None:
        if self._saving:
            wait([self._saving])
        if self._journal:
            with suppress(OSError):  # Kafka holds the same
                self._journal.close()
        self._journal = self._saving = None
        if save:
            if self._changed_since or self._must_save:
                self._folder.save(self._state)
            self._folder.purge(self._state)

    def _should_save(self) -> bool:
        is_due = self.is_wanted or time.time() >= self._due
        size = self._journal.size if self._journal else 0
        is_long = max(self._delta_bytes, size / WITH_VECTORS) > self._longest()
        if self._must_save or is_long or (is_due and self._changed_since):
            return True
        return self._looking.is_due() and (
            self._requests.needs_a_save()
            or (is_due and self._folder.holds_deleted_text(self._state))
        )

    def _begin(self) -> None:
        self._began, self.is_wanted = time.time(), False
        try:
            if (before := self._journal) and not self._must_save:  # a retry keeps its journal
                self._journal, self._unsaved_bytes, self._delta_bytes = None, self._delta_bytes, 0
                self._writer.submit(before.close)  # it syncs, which Kafka makes safe to fail
            number = self._folder.number_next_save(self._state, self._journal)
            self._journal = self._journal or self._folder.open_journal(self._state)
            write = self._folder.begin_save(self._state, number)
        except OSError as error:
            self._fail(error, must_save=True)
        else:
            self._saving, self._changed_since = self._writer.submit(write), None

    def _finish(self, saving: Future[None]) -> None:
        wait([saving])
        self._saving, seconds = None, time.time() - self._began
        try:
            saving.result()
        except OSError as error:
            self._fail(error, must_save=True)
        else:
            if not self._health.disk_ok:
                log.info("%s can be written again", self._folder.path)
            self._must_save, self._health.disk_ok, self._unsaved_bytes = False, True, 0
            self._health.unsaved_since, self.has_saved = self._changed_since, True
            cycle = max(self._state.engine.settings.checkpoint_seconds, seconds / SAVING_SHARE)
            self._due = self._began + cycle
            self._metrics.saved(seconds)
            self._requests.needs_a_save()  # this answers one that is done

    def _fail(self, error: OSError, must_save: bool = False) -> None:
        if self._health.disk_ok:
            cause = f"{self._folder.path} cannot be written: {error.strerror or error}."
            log.error("%s Waiting for room.", error if isinstance(error, NoRoom) else cause)
        self._health.disk_ok = False
        if must_save:
            pause = max(RETRY_SECONDS, (time.time() - self._began) / SAVING_SHARE)
            self._must_save, self._not_before = True, time.time() + pause

    def _longest(self) -> int:
        n_papers = self._state.engine.library.ids.n_papers
        return max(LONGEST_JOURNAL, JOURNAL_BYTES_PER_PAPER * n_papers)
