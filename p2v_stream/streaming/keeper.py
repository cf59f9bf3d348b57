"""The trainer's writes to its folder. A full disk delays them, and loses nothing."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.journal import Batch, Journal
from p2v_stream.streaming.metrics import TrainerMetrics
from p2v_stream.streaming.vitals import Vitals

# A journal's text is held in memory until a checkpoint, and a restart has to replay it.
LONGEST_JOURNAL = 48 << 20
JOURNAL_BYTES_PER_PAPER = 32
RETRY_SECONDS = 10

log = logging.getLogger(__name__)


class Keeper:
    def __init__(
        self, folder: StateFolder, state: State, metrics: TrainerMetrics, vitals: Vitals
    ) -> None:
        self._folder, self._state, self._metrics, self._vitals = folder, state, metrics, vitals
        self._writer = ThreadPoolExecutor(1, "save")
        self._journal: Journal | None = None
        self._unsaved_bytes = 0  # of the journals before it that no checkpoint holds yet
        self._saving: Future[Path] | None = None
        self._began = self._not_before = 0.0
        self._changed_since: float | None = None  # the first change after the last save began
        self._must_save = True  # a journal may only follow a checkpoint that this trainer began

    @property
    def saving(self) -> bool:
        return self._saving is not None

    def note_change(self) -> None:
        self._changed_since = self._changed_since or time.time()
        self._vitals.unsaved_since = self._vitals.unsaved_since or self._changed_since

    def record(self, batch: Batch) -> bool:
        """False if the batch could not be journaled, and so must wait."""
        if not self._journal or self._unsaved_bytes + self._journal.size > 2 * self._longest():
            return False
        try:
            self._journal.append(batch)
        except OSError as error:
            self._fail(error)
            return False
        self._vitals.disk_ok |= not self._must_save
        self.note_change()
        return True

    def tend(self) -> None:
        now = time.time()
        if self._saving:
            if self._saving.done():
                self._finish(self._saving)
        elif now >= self._not_before:
            is_old = now - self._began >= self._state.engine.settings.checkpoint_seconds
            is_long = self._journal and self._journal.size > self._longest()
            if self._must_save or is_long or (is_old and self._changed_since):
                self._begin()

    def close(self, save: bool) -> None:
        if self._saving:
            wait([self._saving])
            if save:
                self._finish(self._saving)
        if self._journal:
            self._journal.close()
        self._journal = self._saving = None
        if save and (self._changed_since or self._must_save):
            self._folder.save(self._state)

    def _begin(self) -> None:
        self._began, before, self._journal = time.time(), self._journal, None
        try:
            if before:
                self._unsaved_bytes += before.size
                before.close()
            write = self._folder.begin_save(self._state)
            self._journal = self._folder.open_journal(self._state)
        except OSError as error:
            self._fail(error, must_save=True)
        else:
            self._saving, self._changed_since = self._writer.submit(write), None

    def _finish(self, saving: Future[Path]) -> None:
        self._saving = None
        try:
            self._state.engine.library.shelve(saving.result())
        except OSError as error:
            self._fail(error, must_save=True)
        else:
            if not self._vitals.disk_ok:
                log.info("%s can be written again", self._folder.path)
            self._must_save, self._vitals.disk_ok, self._unsaved_bytes = False, True, 0
            self._vitals.unsaved_since = self._changed_since
            self._metrics.saved(time.time() - self._began)

    def _fail(self, error: OSError, must_save: bool = False) -> None:
        if self._vitals.disk_ok:
            cause = error.strerror or error
            log.error("%s cannot be written: %s. Waiting for room.", self._folder.path, cause)
        self._vitals.disk_ok = False
        if must_save:
            self._must_save, self._not_before = True, time.time() + RETRY_SECONDS

    def _longest(self) -> int:
        n_papers = self._state.engine.library.ids.n_papers
        return max(LONGEST_JOURNAL, JOURNAL_BYTES_PER_PAPER * n_papers)
