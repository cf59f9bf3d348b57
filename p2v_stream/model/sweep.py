"""Which papers to compare with their published rows.

The neighbours of a change come first. Then a sweep goes round the library, at a pace that follows
the training. So the work is in proportion to what has arrived, and no row is left out for long.
"""

import math

import numpy as np

from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.storage.store import Store

TRAINING_PER_ROUND = 0.01  # of a full run
DAYS_PER_ROUND = 30  # of the library's present, in which time a boost falls by its tolerance


class Sweep:
    """Pending work waits for a `release`, so that many changes to one row cost one look."""

    def __init__(self, store: Store, present: int) -> None:
        saved = store.facts("model.sweep", self._facts)
        self._next_row: int = saved.get("row", 0)
        self._present: int = saved.get("present", present)
        self._rounds_pending: float = saved.get("rounds", 0)
        self._touched: list[Rows] = []
        self._released, self._rounds_released = as_rows([]), 0.0

    @property
    def is_pending(self) -> bool:
        return bool(self._touched or self._rounds_pending)

    @property
    def is_released(self) -> bool:
        """Whether `take` has rows."""
        return bool(len(self._released) or self._rounds_released)

    def touch(self, rows: Rows, present: int) -> None:
        self.add_rounds(abs(present - self._present) / DAYS_PER_ROUND)
        self._present = present
        if self._rounds_pending < 1:
            self._touched.append(rows)

    def note_training(self, share: float) -> None:
        """For this share of a full run."""
        self.add_rounds(share / TRAINING_PER_ROUND)

    def add_rounds(self, rounds: float) -> None:
        self._rounds_pending = min(self._rounds_pending + rounds, 1)

    def release(self) -> None:
        self._rounds_released = min(self._rounds_released + self._rounds_pending, 1)
        touched = [] if self._rounds_released == 1 else [self._released, *self._touched]
        self._released = np.unique(np.concatenate([as_rows([]), *touched]))
        self._touched, self._rounds_pending = [], 0

    def take(self, limit: int, n_rows: int) -> Rows:
        """Up to so many distinct rows of those that were released."""
        if len(rows := self._released[:limit]):
            self._released = self._released[limit:]
            return rows
        start, left = self._next_row % max(n_rows, 1), math.ceil(self._rounds_released * n_rows)
        count = min(limit, left, n_rows - start)
        self._next_row = start + count
        self._rounds_released = (left - count) / max(n_rows, 1)
        return np.arange(start, start + count, dtype=np.int32)

    def _facts(self) -> dict[str, float]:
        rounds = min(self._rounds_pending + self._rounds_released, 1)
        return {"row": self._next_row, "present": self._present, "rounds": rounds}
