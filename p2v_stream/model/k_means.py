"""Divides unit vectors into cells, and finds how much of them a search must read."""

from collections.abc import Generator

import numpy as np

from p2v_stream.storage.arrays import Counts, Rows, Vectors, as_rows, in_blocks, unit

ROWS_PER_STEP = 2048  # some tens of milliseconds of work
ROUNDS = 8
NEIGHBOURS = 11  # a paper itself, and its ten nearest


def cells_of(vectors: Vectors, centroids: Vectors) -> Rows:
    """The place of the centroid that is nearest to each vector."""
    return as_rows((vectors @ centroids.T).argmax(axis=1))


def k_means(sample: Vectors, nlist: int) -> Generator[None, None, Vectors]:
    """Returns the centroids of a sample in random order, and yields after each short step."""
    centroids = sample[:nlist]
    for _ in range(ROUNDS):
        sums = centroids / np.float32(1000)  # so that an empty cell stays where it is
        for places in in_blocks(len(sample), ROWS_PER_STEP):
            np.add.at(sums, cells_of(sample[places], centroids), sample[places])
            yield
        centroids = unit(sums)
    return centroids


class Calibration:
    """Finds the cells of some queries' true neighbours, while every vector passes by once.

    Parameters
    ----------
    queries
        Vectors of the library's own papers.
    """

    def __init__(self, queries: Vectors) -> None:
        self._queries = queries
        self._cosines = np.empty((len(queries), 0), np.float32)
        self._cells = np.empty((len(queries), 0), np.int32)

    def add(self, vectors: Vectors, cells: Rows) -> None:
        """Takes the next vectors, and the cell of each."""
        cosines = np.hstack([self._cosines, self._queries @ vectors.T])
        all_cells = np.hstack([self._cells, np.tile(cells, (len(self._queries), 1))])
        k = min(NEIGHBOURS, cosines.shape[1])
        kept = np.argpartition(cosines, -k)[:, -k:]
        self._cosines = np.take_along_axis(cosines, kept, axis=1)
        self._cells = np.take_along_axis(all_cells, kept, axis=1)

    def entries_to_read(self, centroids: Vectors, sizes: Counts, recall: float) -> int:
        """How many entries, nearest cells first, hold this share of the true neighbours."""
        order = np.argsort(-self._queries @ centroids.T)
        read_before = np.empty_like(order)
        np.put_along_axis(read_before, order, sizes[order].cumsum(axis=1) - sizes[order], axis=1)
        return int(np.quantile(np.take_along_axis(read_before, self._cells, axis=1), recall)) + 1
