"""Array types, and an array that grows."""

import math
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from p2v_stream.errors import NotFinite

Rows = NDArray[np.int32]
Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]
Vectors = NDArray[np.float32]
Weights = NDArray[np.floating[Any]]
Item = TypeVar("Item", bound=np.generic)

CACHE_LINE = 64
HUGE_PAGE = 2 << 20


def as_rows(rows: Any) -> Rows:
    return np.ascontiguousarray(rows, dtype=np.int32)


def in_blocks(n_rows: int, size: int) -> Iterator[Rows]:
    for start in range(0, n_rows, size):
        yield np.arange(start, min(start + size, n_rows), dtype=np.int32)


def unit(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled


def finite(vectors: Vectors) -> Vectors:
    if not np.isfinite(np.einsum("...i,...i", vectors, vectors)).all():
        raise NotFinite
    return vectors


def check_rows(
    rows: NDArray[Any], count: int, n_targets: int | None = None, lowest: int = 0
) -> None:
    """Raises unless there are so many, and any that are indices are in range(lowest, n_targets)."""
    if len(rows) != count:
        raise ValueError(f"an array has {len(rows)} rows, not {count}")
    if n_targets is not None and rows.size and not lowest <= rows.min() <= rows.max() < n_targets:
        raise ValueError("an array points to a row that does not exist")


def best(scores: Weights, k: int) -> Rows:
    """The places of the k highest scores, highest first. Minus infinity rules a place out."""
    places = np.argpartition(-scores, k)[:k] if k < len(scores) else np.arange(len(scores))
    places = places[np.lexsort((places, -scores[places]))]
    return as_rows(places[scores[places] > -np.inf])


def aligned_zeros(shape: tuple[int, ...], dtype: type[Item]) -> NDArray[Item]:
    """Starts on a cache line or, if large, on a huge page: samplers read at random."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    alignment = HUGE_PAGE if size >= HUGE_PAGE // 16 else CACHE_LINE
    memory = np.zeros(size + 2 * alignment, np.uint8)  # NumPy asks for huge pages from 4 MiB on
    start = -memory.ctypes.data % alignment
    return memory[start : start + size].view(dtype).reshape(shape)


class Growing(Generic[Item]):
    """`values` gains zeroed rows at amortised constant cost.

    Spare capacity is never written to, so it takes address space but no memory.
    """

    def __init__(self, dtype: type[Item], *row_shape: int) -> None:
        self._dtype = dtype
        self._buffer = aligned_zeros((0, *row_shape), dtype)
        self.values = self._buffer

    def grow(self, n_rows: int) -> None:
        if n_rows > len(self._buffer):
            self._buffer = aligned_zeros((2 * n_rows, *self._buffer.shape[1:]), self._dtype)
            self._buffer[: len(self.values)] = self.values
        if n_rows > len(self.values):
            self.values = self._buffer[:n_rows]

    def clear(self) -> None:
        """Leaves no rows. Views of the old ones stay readable."""
        self.values = self._buffer = aligned_zeros((0, *self._buffer.shape[1:]), self._dtype)

    def expect_writes(self) -> None:
        """Comes before most rows are written, so that a mapped array need not copy its pages."""

    def assign(self, values: NDArray[Any]) -> None:
        self.clear()
        self.grow(len(values))
        self.values[:] = values
