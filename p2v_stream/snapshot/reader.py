"""Gives out snapshots of a state folder that another process may be writing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Condition, Lock
from typing import NamedTuple

from p2v_stream.settings import Settings
from p2v_stream.snapshot.cache import IndexCache
from p2v_stream.snapshot.lazy import Locks
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.reading import ReadOnlyFolder

MOST_SPARES, SPARE_SECONDS = 2, 60.0  # of those that nobody holds
WAIT_SECONDS = 0.05  # for a question to end, before another snapshot is opened


class Reader:
    """Any number of threads may share one. A snapshot does not change while anyone holds it.

    To follow the journal, the reader advances the newest snapshot if nobody holds it. Otherwise it
    advances a spare, which then becomes the newest. So a slow question holds up neither other
    questions nor new papers, and no snapshot is older than one that was given out before.
    """

    def __init__(self, path: Path, settings: Settings) -> None:
        self._folder, self._settings = ReadOnlyFolder(path), settings
        self._newest: _Replica | None = None
        self._spares: list[_Replica] = []  # of the newest's checkpoint, least behind first
        self._handover = Condition()  # guards those two, and each replica's use
        self._refreshing = Lock()
        self._build_locks: Locks = {}
        self._cache = IndexCache(self._folder.cache)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """Holds a snapshot of all that is in the folder by now."""
        self.refresh()
        with self.latest() as snapshot:
            yield snapshot

    @contextmanager
    def latest(self) -> Iterator[Snapshot]:
        """Holds the newest snapshot without a look at the folder. `refresh` must come first."""
        with self._handover:
            replica = self._newest
            assert replica
            replica.holders += 1
        try:
            with self._handover:
                self._handover.wait_for(lambda: not replica.is_advancing)  # for one batch at most
            yield replica.snapshot
        finally:
            with self._handover:
                replica.holders -= 1
                self._handover.notify_all()

    @property
    def n_papers(self) -> int | None:
        """In the newest snapshot, or None before the first `refresh`."""
        return newest.snapshot.ids.n_papers if (newest := self._newest) else None

    @property
    def identity(self) -> str:
        """The library's, which a backup shares and a retrain keeps. `refresh` must come first."""
        assert self._newest
        return self._newest.identity

    def folder_has_library(self) -> bool:
        return self._folder.exists()

    def refresh(self) -> bool:
        """Takes in what the folder has gained, and says whether that was a new checkpoint.

        Meanwhile `latest` goes on giving the snapshot before.
        """
        with self._refreshing:
            end, newest = _journal_end(self._folder), self._newest
            if is_outdated := not newest or newest.is_outdated():
                self._promote(self._open())
            while (newest := self._newest) and not newest.has_read(end):
                self._advance(self._take_unheld(newest) or self._open(), end)
            self._drop_spares()
            return is_outdated

    def close(self) -> None:
        """Deletes the indexes of a read-only folder now, and not when the reader is collected."""
        self._cache.close()

    def _take_unheld(self, newest: "_Replica") -> "_Replica | None":
        def unheld() -> _Replica | None:
            spares = (spare for spare in self._spares if not spare.holders)
            return next(spares, None) if newest.holders else newest

        with self._handover:
            if replica := self._handover.wait_for(unheld, WAIT_SECONDS):
                replica.is_advancing = True
                self._spares = [spare for spare in self._spares if spare is not replica]
            return replica

    def _advance(self, replica: "_Replica", end: "_JournalEnd") -> None:
        """Makes it the newest. If it already is, a question stops it after the present batch."""
        try:
            is_whole = replica.replay(end, until=lambda: replica.holders > 0)
        finally:
            with self._handover:
                replica.is_advancing = False
                self._handover.notify_all()
        if is_whole:  # or it may lack papers that the newest has shown
            self._promote(replica)

    def _promote(self, replica: "_Replica") -> None:
        with self._handover:
            if (before := self._newest) and before is not replica:
                before.replaced_at = time.monotonic()
                others = before, *self._spares
                self._spares = [other for other in others if other.checkpoint == replica.checkpoint]
            self._newest = replica

    def _drop_spares(self) -> None:
        """One that is dropped while it is held lives on until its question ends."""
        with self._handover:
            lately = time.monotonic() - SPARE_SECONDS
            recent = [spare for spare in self._spares if spare.replaced_at > lately]
            surplus = [spare for spare in recent if not spare.holders][MOST_SPARES:]
            self._spares = [spare for spare in recent if spare not in surplus]

    def _open(self) -> "_Replica":
        return _Replica(self._folder, self._settings, self._cache.folder(), self._build_locks)


class _JournalEnd(NamedTuple):
    number: int
    size: int
    modified: int


def _journal_end(folder: ReadOnlyFolder) -> _JournalEnd:
    for number, path in reversed(folder.numbered("journal").items()):
        with suppress(FileNotFoundError):
            status = path.stat()
            return _JournalEnd(number, status.st_size, status.st_mtime_ns)
    return _JournalEnd(0, 0, 0)


class _Replica:
    """One opening of a checkpoint, with its place in the journal and who is using it."""

    def __init__(
        self, folder: ReadOnlyFolder, settings: Settings, cache: Path | None, build_locks: Locks
    ) -> None:
        self._folder, self._state = folder, folder.read(settings)
        self.snapshot = Snapshot(self._state.model, cache, build_locks, self._state.indexes)
        self.checkpoint, self.identity = (self._state.home, self._state.newest), self._state.library
        self.holders, self.is_advancing, self.replaced_at = 0, False, 0.0
        self._read_to: _JournalEnd | None = None

    def is_outdated(self) -> bool:
        return self._folder.has_outgrown(self._state)

    def has_read(self, end: _JournalEnd) -> bool:
        """A journal may end in half a line, which counts as read until the file changes."""
        place = self._state.journal, self._state.journal_bytes
        return place >= (end.number, end.size) or end == self._read_to

    def replay(self, end: _JournalEnd, until: Callable[[], bool]) -> bool:
        """Returns False if later checkpoints may have deleted a journal before it was read."""
        first = self._folder.journal(self._state.journal)
        for changes in self._folder.replay(self._state):
            self.snapshot.update(changes)
            if until():
                break
        else:
            self._read_to = end
        return first.exists() or not self.is_outdated()
