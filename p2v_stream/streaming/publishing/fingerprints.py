"""Remembers what was published in eight bytes a row, so that what is the same is not sent."""

import numpy as np

from p2v_stream.storage.arrays import Mask, Rows, Weights
from p2v_stream.storage.store import Store

UNKNOWN = 0


class Fingerprints:
    """A hash of up to `width` numbers for each row."""

    def __init__(self, store: Store, width: int) -> None:
        self._held = store.scratch(np.uint64)
        self._mixers = np.random.default_rng(0).integers(0, 2**64, width, np.uint64)

    def update(self, rows: Rows, numbers: Weights) -> tuple[Mask, Mask]:
        """Returns the rows that have changed, and those that had no fingerprint to tell by."""
        self._held.grow(int(rows.max(initial=-1)) + 1)
        bits = np.ascontiguousarray(numbers, np.float32).view(np.uint32)
        before = self._held.values[rows]
        after = self._held.values[rows] = (bits @ self._mixers[: bits.shape[1]]) | np.uint64(1)
        return (before != after) & (before != UNKNOWN), before == UNKNOWN

    def forget(self, rows: Rows) -> None:
        self._held.values[rows[rows < len(self._held.values)]] = UNKNOWN

    def clear(self) -> None:
        self._held.clear()
