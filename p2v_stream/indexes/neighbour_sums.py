"""Sums over a neighbourhood of the graph, at a cost that does not depend on the library's size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Weights, best

MOST_LINKS = 20_000


def look_up(keys: Rows, values: NDArray[Any], wanted: Rows) -> NDArray[Any]:
    """The value of each wanted key among the sorted keys, or 0."""
    if not len(keys):
        return np.zeros(len(wanted), values.dtype)
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], 0)


class NeighbourSums:
    """For each row that the lists of `sources` hold, the sum of those sources' weights.

    Past MOST_LINKS the longest lists are left out, as a hub says little about any one paper.
    """

    def __init__(self, lists: Ragged, sources: Rows, weights: Weights | None = None) -> None:
        lengths = lists.lengths(sources)
        order = np.argsort(lengths, kind="stable")
        kept = order[np.cumsum(lengths[order]) <= MOST_LINKS]
        self.rows, places = np.unique(lists.items(sources[kept]), return_inverse=True)
        repeated = None if weights is None else np.repeat(weights[kept], lengths[kept])
        self._sums = np.bincount(places, repeated, len(self.rows)).astype(float)
        self._counts = np.bincount(places, minlength=len(self.rows))

    def top(self, k: int) -> Rows:
        return self.rows[best(self._sums, k)]

    def sums(self, rows: Rows) -> Weights:
        return look_up(self.rows, self._sums, rows)

    def counts(self, rows: Rows) -> Weights:
        return look_up(self.rows, self._counts, rows)
