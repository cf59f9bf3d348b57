"""Keeps the readers' stored indexes fresh, in short steps between arrivals."""

from collections.abc import Iterator

from p2v_stream.indexes.stored import StoredIndexes
from p2v_stream.streaming.pacing import Budget

SHARE = 0.1  # of the time, while there is other work
PAUSE_SECONDS = 2  # between looks at whether an index is stale


class Reindexing:
    def __init__(self, indexes: StoredIndexes) -> None:
        self._indexes, self._budget = indexes, Budget()
        self._steps: Iterator[None] | None = None
        self.busy = False

    def advance(self, quiet: bool) -> bool:
        """True when a rebuild has just ended."""
        if not self._budget.allows(1 if quiet else SHARE, 0 if self.busy else PAUSE_SECONDS):
            return False
        with self._budget.spending():
            if not self._steps:
                self._indexes.catch_up()  # in small parts, so that a checkpoint has little to do
                self._steps = self._indexes.rebuild()
            was_busy, self.busy = self.busy, next(self._steps, StopIteration) is None
        if not self.busy:
            self._steps = None
        return was_busy and not self.busy
