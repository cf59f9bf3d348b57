"""Search by cosine: exact in a small library, and through a stored index in a large one."""

from collections.abc import Iterator
from functools import partial
from threading import Lock

import numpy as np

from p2v_stream.indexes.inverted_file import InvertedFile
from p2v_stream.indexes.paper_matrix import PaperMatrix, searchable
from p2v_stream.indexes.row_set import RowSet
from p2v_stream.model.k_means import ROWS_PER_STEP, cells_of
from p2v_stream.model.model import Model
from p2v_stream.model.workers import Workers
from p2v_stream.storage.arrays import Mask, Rows, Vectors, as_rows, best, in_blocks
from p2v_stream.storage.store import Store

MOST_FOR_EXACT = 50_000  # papers
MOST_IN_MEMORY = 100_000  # more, so that a growing library is quick until its index is built
SPARE_CANDIDATES = 40  # for the errors of codes that are rounded, and older than the vectors
LONGEST_TAIL = 0.1
MOST_DRIFT, DRIFT_SAMPLE = 0.005, 128  # 1 - the mean cosine between codes and vectors


class Nearest:
    """Finds papers by their published vectors: those that may be suggested, and are not blank.

    The index only proposes candidates, which are ranked by their vectors as they are now.

    Parameters
    ----------
    model
        The library and its vectors.
    store
        Where the index is kept.
    """

    def __init__(self, model: Model, store: Store) -> None:
        self._model, self._store = model, store
        # One serves while the other is built.
        self._indexes = [InvertedFile(store, f"nearest-{name}") for name in "ab"]
        self._noted = RowSet()
        self._noted_during_build: RowSet | None = None
        self._matrix: PaperMatrix | None = None
        self._matrix_lock = Lock()

    def search(self, query: Vectors, k: int, allowed: Mask | None = None) -> Rows:
        """The rows of the `k` nearest papers, best first.

        Parameters
        ----------
        query
            A vector of unit length.
        k
            How many are wanted. Fewer come only if no more papers qualify.
        allowed
            Which rows qualify, if not all do.
        """
        if not (index := self._index()):
            return self.exact(query, k, allowed)
        rows = np.sort(index.search(query, k + SPARE_CANDIDATES, allowed))
        return rows[best(self._cosines(rows, query), k)]

    def candidates(self, query: Vectors, k: int, allowed: Mask | None = None) -> Rows:
        """As `search`, but quicker and only roughly in order, for a caller that will rank them."""
        index = self._index()
        return index.search(query, k, allowed) if index else self.exact(query, k, allowed)

    def exact(self, query: Vectors, k: int, allowed: Mask | None = None) -> Rows:
        """As `search`, but it compares every paper that qualifies."""
        if self._uses_matrix():
            with self._matrix_lock:
                matrix = self._matrix = self._current_matrix() or PaperMatrix(self._model)
                matrix.follow_table()
            return matrix.search(query, k, allowed)
        found, cosines = as_rows([]), np.empty(0, np.float32)
        for rows in in_blocks(len(self._model.library.ids), 32 * ROWS_PER_STEP):
            rows = searchable(self._model, rows if allowed is None else rows[allowed[rows]])
            found, cosines = np.r_[found, rows], np.r_[cosines, self._cosines(rows, query)]
            kept = best(cosines, k)
            found, cosines = found[kept], cosines[kept]
        return found

    def note(self, rows: Rows) -> None:
        """Remembers rows that changed, for `catch_up`."""
        self._noted.add(rows)
        if self._noted_during_build:
            self._noted_during_build.add(rows)

    def catch_up(self) -> None:
        """Brings the noted rows in."""
        rows, index = self._noted.take(), self._index()
        self._matrix = self._current_matrix() if self._uses_matrix() else None
        if self._matrix:
            self._matrix.refresh(rows)
        if index:
            self._update(index, rows)

    def rebuild(self, workers: Workers | None = None) -> Iterator[None]:
        """Builds the index if it is missing or stale, and yields after each short step."""
        space, serving = self._model.space, self._index()
        is_large = self._model.library.ids.n_papers > MOST_FOR_EXACT
        for index in self._indexes:
            if index is not serving or not is_large:
                index.clear()
        if is_large and (not serving or self._is_stale(serving)):
            try:
                for _ in self._replace(serving, workers):
                    yield
                    if self._model.space != space:
                        return
            finally:
                self._noted_during_build = None

    def _replace(self, serving: InvertedFile | None, workers: Workers | None) -> Iterator[None]:
        model, index = self._model, self._indexes[serving is self._indexes[0]]
        self._noted_during_build = changed = RowSet()
        papers = self._store.scratch(np.int32)
        for rows in in_blocks(len(model.library.ids), 128 * ROWS_PER_STEP):
            rows, before = searchable(model, rows), len(papers.values)
            papers.grow(before + len(rows))
            papers.values[before:] = rows
            yield
        if not len(papers.values):
            return
        assign = partial(_assigned_by, workers, len(model.library.ids)) if workers else None
        yield from index.build(papers.values, model.published, model.space, assign)
        if serving:
            serving.clear()
        self._noted, self._noted_during_build = changed, None
        self.catch_up()

    def _update(self, index: InvertedFile, rows: Rows) -> None:
        for places in in_blocks(len(rows), ROWS_PER_STEP):
            papers = searchable(self._model, rows[places])
            index.remove(np.setdiff1d(rows[places], papers, assume_unique=True))
            index.write(papers, self._model.published(papers))

    def _is_stale(self, index: InvertedFile) -> bool:
        """Training, a start by propagation and the passing of time all show as drift."""
        rows, stored = index.sample(DRIFT_SAMPLE)
        if index.tail_share > LONGEST_TAIL or not len(rows):
            return True
        cosines = np.einsum("ij,ij->i", stored, self._model.published(rows))
        return bool(1 - cosines.mean() > MOST_DRIFT)

    def _index(self) -> InvertedFile | None:
        return next((index for index in self._indexes if index.space == self._model.space), None)

    def _uses_matrix(self) -> bool:
        return not self._index() and self._model.library.ids.n_papers <= MOST_IN_MEMORY

    def _current_matrix(self) -> PaperMatrix | None:
        return self._matrix if self._matrix and self._matrix.table is self._model.table else None

    def _cosines(self, rows: Rows, query: Vectors) -> Vectors:
        cosines = np.empty(len(rows), np.float32)
        for places in in_blocks(len(rows), ROWS_PER_STEP):
            cosines[places] = self._model.published(rows[places]) @ query
        return cosines


def _assigned_by(
    workers: Workers, n_rows: int, centroids: Vectors
) -> Iterator[tuple[Vectors, Rows]]:
    for _, (vectors, cells) in workers.over_rows(_assigned, n_rows, ROWS_PER_STEP, centroids):
        if len(cells):
            yield vectors, cells


def _assigned(model: Model, rows: Rows, centroids: Vectors) -> tuple[Vectors, Rows]:
    vectors = model.published(searchable(model, rows))
    return vectors, cells_of(vectors, centroids)
