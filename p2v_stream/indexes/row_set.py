"""A set of rows that is cheap to add to, however many they are."""

import numpy as np

from p2v_stream.storage.arrays import Growing, Rows, as_rows


class RowSet:
    """Takes a byte for each row up to the highest that it holds."""

    def __init__(self) -> None:
        self._is_held = Growing(np.bool_)

    def add(self, rows: Rows) -> None:
        """Adds rows, which may be held already."""
        self._is_held.grow(int(rows.max(initial=-1)) + 1)
        self._is_held.values[rows] = True

    def take(self) -> Rows:
        """Empties the set, and returns its rows in order."""
        rows = as_rows(np.flatnonzero(self._is_held.values))
        self._is_held.values[rows] = False
        return rows
