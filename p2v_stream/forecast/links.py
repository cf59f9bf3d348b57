"""Sums along a library's links. They go a block at a time, so no array holds every link."""

from collections.abc import Iterator

import numpy as np

from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Weights

BLOCK = 1 << 14  # rows


def scatter(
    lists: Ragged, rows: Rows, values: Weights, size: int, combine: np.ufunc = np.add
) -> Weights:
    """Adds each row's value to every item of its list. Returns the totals of `size` items."""
    totals = np.zeros(size)  # in float32, a much-cited paper would lose its small terms
    for block in _blocks(len(rows)):
        repeated = np.repeat(values[block].astype(float), lists.lengths(rows[block]))
        combine.at(totals, lists.items(rows[block]), repeated)
    return totals


def gather(lists: Ragged, rows: Rows, values: Weights) -> Weights:
    """For each of `rows`, the sum of the values of its list's items."""
    totals = np.zeros(len(rows), np.float32)
    for block in _blocks(len(rows)):
        some = rows[block]
        totals[block] = np.bincount(lists.owners(some), values[lists.items(some)], len(some))
    return totals


def _blocks(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, n_rows, BLOCK))
