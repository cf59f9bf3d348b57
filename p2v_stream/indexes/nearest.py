"""Search by cosine: exact, or through Faiss once a large library has had enough queries."""

from typing import Any

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Growing, Mask, Rows, Vectors, as_rows, best

MOST_FOR_EXACT = 100_000
QUERIES_WORTH_AN_INDEX = 100  # a single command should not wait for one to be built
WANTED_RECALL = 0.98
CHUNK = 1 << 16


class Nearest:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._vectors = Growing(np.float32, model.settings.dimension)
        self._is_candidate = Growing(np.bool_)  # a paper, and not a blank one
        self._queries = 0
        self._faiss: Any = None
        self._moved = as_rows([])  # since the Faiss index was built
        self.refresh(as_rows(np.arange(len(model.library.ids))))

    @property
    def vectors(self) -> Vectors:
        """The published vector of every row."""
        return self._vectors.values

    def refresh(self, rows: Rows) -> None:
        ids = self._model.library.ids
        self._vectors.grow(len(ids))
        self._is_candidate.grow(len(ids))
        for start in range(0, len(rows), CHUNK):
            some = rows[start : start + CHUNK]
            self.vectors[some] = self._model.published(some)
            self._is_candidate.values[some] = ~self._model.blank(some)
        self._is_candidate.values &= ids.mask(Status.PAPER)
        if self._faiss:
            self._moved = np.union1d(self._moved, rows)

    def search(self, query: Vectors, k: int, allowed: Mask | None = None) -> Rows:
        """The k nearest papers, best first. A search among `allowed` rows is always exact."""
        self._queries += 1
        is_worth_it = (
            self._model.library.ids.n_papers > MOST_FOR_EXACT
            and self._queries > QUERIES_WORTH_AN_INDEX
        )
        if allowed is not None or not is_worth_it:
            return self.exact(query, k, allowed)
        self._faiss = self._faiss or self._build()
        return self._approximate(self._faiss, query, k)

    def exact(self, query: Vectors, k: int, allowed: Mask | None = None) -> Rows:
        mask = self._is_candidate.values if allowed is None else allowed & self._is_candidate.values
        return best(np.where(mask, self.vectors @ query, -np.inf), k)

    def _approximate(self, index: Any, query: Vectors, k: int) -> Rows:
        found = index.search(query[None], 2 * k + 10)[1][0]
        rows = np.union1d(found[found >= 0], self._moved)
        rows = as_rows(rows[self._is_candidate.values[rows]])
        return rows[best(self.vectors[rows] @ query, k)]

    def _build(self) -> Any:
        """Inverted lists, which unlike a graph are quick to build again when every vector moves.

        It probes as many lists as this library's own papers need for the wanted recall.
        """
        import faiss

        rows = np.flatnonzero(self._is_candidate.values)
        n_lists, dimension = int(len(rows) ** 0.5) + 1, self.vectors.shape[1]
        sample = self.vectors[np.random.default_rng(0).permutation(rows)[: 50 * n_lists]]
        index: Any = faiss.index_factory(dimension, f"IVF{n_lists},SQ8", faiss.METRIC_INNER_PRODUCT)
        index.train(sample)
        for some in np.array_split(rows, len(rows) // CHUNK + 1):
            index.add_with_ids(self.vectors[some], some)
        trials = [(query, self.exact(query, 11)) for query in sample[:100]]
        index.nprobe = 8
        while index.nprobe < n_lists:
            found = [np.isin(right, self._approximate(index, q, 11)).mean() for q, right in trials]
            if np.mean(found) >= WANTED_RECALL:
                break
            index.nprobe += index.nprobe // 4
        return index
