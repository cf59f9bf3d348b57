"""The batches that the library has applied and a sink has not yet been sent."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from p2v_stream.library.changes import Changes
from p2v_stream.storage.arrays import Rows, as_rows

MOST_WAITING, MOST_AT_ONCE = 50_000, 500  # rows and ids


@dataclass(frozen=True)
class Unsent:
    """It only names what changed. The records are read from the library when they are sent."""

    arrived: Rows
    corrected: Rows
    rewritten: Rows
    renamed: set[str]
    authors_gone: list[str]
    when_sent: list[Callable[[], None]]
    since: float

    @property
    def size(self) -> int:
        n_rows = len(self.arrived) + len(self.corrected) + len(self.rewritten)
        return 1 + n_rows + len(self.renamed) + len(self.authors_gone)


class Backlog:
    """Once it is full it takes no more, and the sink must be compared with the library."""

    def __init__(self) -> None:
        self._batches: deque[Unsent] = deque()
        self._size, self.has_overflowed = 0, False

    def __len__(self) -> int:
        return len(self._batches)

    @property
    def since(self) -> float | None:
        return self._batches[0].since if self._batches else None

    def add(self, changes: Changes, when_sent: Callable[[], None] | None) -> None:
        self.has_overflowed |= self._size >= MOST_WAITING
        if not self.has_overflowed:
            rows = changes.arrived, changes.corrected, changes.rewritten
            calls = [when_sent] if when_sent else []
            batch = Unsent(*rows, changes.renamed, changes.authors_gone, calls, time.time())
            self._batches.append(batch)
            self._size += batch.size

    def oldest(self) -> tuple[Unsent, int]:
        """Enough batches for one commit, as one, and their number. They stay until `drop`."""
        batches, size = [], 0
        for batch in self._batches:
            if size and size + batch.size > MOST_AT_ONCE:
                break
            batches.append(batch)
            size += batch.size
        arrived = _distinct([batch.arrived for batch in batches])
        joined = Unsent(
            arrived,
            _distinct([batch.corrected for batch in batches]),
            as_rows(np.setdiff1d(_distinct([batch.rewritten for batch in batches]), arrived)),
            {name for batch in batches for name in batch.renamed},
            [key for batch in batches for key in batch.authors_gone],
            [call for batch in batches for call in batch.when_sent],
            batches[0].since,
        )
        return joined, len(batches)

    def drop(self, n_batches: int) -> None:
        for _ in range(n_batches):
            self._size -= self._batches.popleft().size

    def arrivals(self) -> Rows:
        return _distinct([as_rows([]), *(batch.arrived for batch in self._batches)])

    def clear(self) -> None:
        self.drop(len(self))
        self.has_overflowed = False


def _distinct(parts: list[Rows]) -> Rows:
    return parts[0] if len(parts) == 1 else as_rows(np.unique(np.concatenate(parts)))
