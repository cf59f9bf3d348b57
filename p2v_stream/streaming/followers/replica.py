"""A follower's own copy of the library and its published table, kept up by the journal."""

from collections import deque
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.state.journal import read_journal
from p2v_stream.state.reading import ReadOnlyFolder
from p2v_stream.streaming.sinks.sink import Names

MOST_REMOVALS = 100_000  # batches that are remembered for a sink that is behind


class _Removal(NamedTuple):
    version: int
    names: Names


class Replica:
    """It stops only where the trainer has published, so every paper has its vector.

    The table lists the rows that have changed. Names that have left it are only in the journals,
    since deleted text must leave the folder, so the replica remembers those that it has read.
    With `places`, it also does the rest of a reader's work, so that it can infer drafts.
    """

    model: Model

    def __init__(self, path: Path, places: bool = False) -> None:
        self._folder, self._places = ReadOnlyFolder(path), places
        self._removals: deque[_Removal] = deque()
        self._known_since = self._checkpoint = 0  # it has the removals after that version
        self._may_rewind = True

    def advance(self) -> None:
        """Takes in all that has been published."""
        newest = self._folder.newest
        if self._checkpoint:
            self._replay()
        if newest != self._checkpoint:
            self._open(newest)

    def knows_removals(self, since: int) -> bool:
        """At its start, it reads the older journal too if that could help."""
        if since < self._known_since and self._may_rewind:
            self._may_rewind, self._checkpoint, self._known_since = False, 0, 0
            self._removals.clear()
            with suppress(P2VError, OSError):
                self._open(min(self._folder.numbered("checkpoint")))
            self.advance()
        return since >= self._known_since

    def removals(self, since: int, limit: int) -> tuple[Names, int]:
        """About `limit` names that left after that version, and the version that they lead to."""
        later = [*takewhile(lambda one: one.version > since, reversed(self._removals))]
        names = Names([], [])
        while later and len(names.ids) + len(names.authors) < limit:
            since, (ids, authors, _) = later.pop()
            names.ids.extend(ids)
            names.authors.extend(authors)
        return names, since if later else self.model.table.version

    def _open(self, number: int) -> None:
        state = self._folder.read_checkpoint(number, Settings(threads=1))
        is_same = self._checkpoint and self.model.table.id == state.model.table.id
        seen = self.model.table.version if is_same else 0
        self.model, self._checkpoint = state.model, number
        self._journal, self._journal_bytes = number, state.journal_bytes
        self._unpublished: list[list[Delta]] = []
        if self.model.table.removed_at > seen:
            self._known_since = self.model.table.removed_at
        self._replay()

    def _replay(self) -> None:
        """Journals are pruned oldest first. If its own has gone, only a checkpoint leads on."""
        for number, path in self._folder.numbered("journal").items():
            if number > self._journal and self._folder.journal(self._journal).exists():
                self._journal, self._journal_bytes = number, 0
            if number == self._journal:
                try:
                    self._read(path)
                except FileNotFoundError:
                    return

    def _read(self, journal: Path) -> None:
        for batch, end in read_journal(journal, self._journal_bytes):
            self._journal_bytes = end
            if not (entry := batch.published):
                self._unpublished.append(batch.deltas)
            elif entry.table == self.model.table.id:
                while self._unpublished:
                    self._apply(self._unpublished.pop(0))
                self.model.table.replay(entry)

    def _apply(self, deltas: list[Delta]) -> None:
        table, version = self.model.table, self.model.table.version + 1
        if self._places:
            changes = self.model.apply(deltas)
        else:
            table.withdraw(changes := self.model.library.apply(deltas))
        is_new = not self._removals or version > self._removals[-1].version
        if table.removed_at == version and is_new:
            self._removals.append(_Removal(version, Names(*table.departures(changes))))
            if len(self._removals) > MOST_REMOVALS:
                self._known_since = max(self._known_since, self._removals.popleft().version)
