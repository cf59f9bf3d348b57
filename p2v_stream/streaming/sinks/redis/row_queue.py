"""Rows that wait for some work, kept in arrays since there may be a whole library of them."""

import numpy as np

from p2v_stream.storage.arrays import Mask, Rows
from p2v_stream.storage.store import Store


class RowQueue:
    """Holds each row once. The last in is the first out."""

    def __init__(self, store: Store) -> None:
        self._rows, self._is_held = store.scratch(np.int32), store.scratch(np.bool_)
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def holds(self, rows: Rows) -> Mask:
        self._is_held.grow(int(rows.max(initial=-1)) + 1)
        return self._is_held.values[rows]

    def add(self, rows: Rows) -> None:
        """`rows` has no repeats."""
        rows, start = rows[~self.holds(rows)], self._length
        self._length += len(rows)
        self._rows.grow(self._length)
        self._rows.values[start : self._length], self._is_held.values[rows] = rows, True

    def take(self, most: int) -> Rows:
        end, self._length = self._length, max(self._length - most, 0)
        rows = self._rows.values[self._length : end].copy()
        self._is_held.values[rows] = False
        return rows

    def clear(self) -> None:
        self._rows.clear()
        self._is_held.clear()
        self._length = 0
