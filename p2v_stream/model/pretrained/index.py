"""Finds the papers with the nearest embeddings, at a cost that has a fixed limit."""

import numpy as np

from p2v_stream.model.k_means import cells_of
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, best, check_rows
from p2v_stream.storage.store import Store

ROWS_IN_A_CELL, MOST_CELLS, NPROBE = 128, 4096, 8
FULLEST_CELL = (
    2048  # it then forgets its older half, so the largest libraries link to recent papers
)


class CellIndex:
    """Lists each row under its nearest centroid. An entry that is out of date is passed over."""

    def __init__(self, store: Store, name: str, dimension: int) -> None:
        self._centroids = store.array(f"{name}.centroids", np.float32, dimension)
        self._members = Ragged(store, f"{name}.members")
        self._cells = store.array(f"{name}.cells", np.int32)  # 1 + each row's, or 0

    def reset(self, centroids: Vectors) -> None:
        self._centroids.assign(centroids)
        self._cells.clear()
        self._members.clear()
        self._members.grow(len(centroids))

    def write(self, rows: Rows, vectors: Vectors) -> None:
        """A row of zeros leaves it."""
        self._cells.grow(int(rows.max(initial=-1)) + 1)
        cells = (1 + cells_of(vectors, self._centroids.values)) * vectors.any(axis=1)
        is_new = (cells > 0) & (cells != self._cells.values[rows])
        self._cells.values[rows] = cells
        for row, cell in zip(rows[is_new].tolist(), (cells[is_new] - 1).tolist(), strict=True):
            if self._members.length(cell) == FULLEST_CELL:
                self._members[cell] = self._members[cell][FULLEST_CELL // 2 :]
            self._members.extend_with_new(cell, [row])

    def candidates(self, query: Vectors) -> Rows:
        cells = best(self._centroids.values @ query, NPROBE)
        rows = self._members.items(cells)
        return as_rows(rows[self._cells.values[rows] == 1 + cells[self._members.owners(cells)]])

    def check(self, n_rows: int) -> None:
        self._members.check(len(self._centroids.values), min(n_rows, len(self._cells.values)))
        check_rows(self._cells.values, len(self._cells.values), len(self._centroids.values) + 1)
