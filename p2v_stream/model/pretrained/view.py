"""The papers' embeddings at the library's dimension, and what they add to its own vectors."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from p2v_stream.library.embeddings import Embeddings
from p2v_stream.model.pretrained.index import CellIndex
from p2v_stream.model.space import Neighbours, Space
from p2v_stream.model.tables import Table
from p2v_stream.storage.arrays import Rows, Vectors, Weights, as_rows, check_rows, unit
from p2v_stream.storage.store import Store

NAME = "model.pretrained"
BESIDE_WORDS = 0.5  # of their weight, as they also count through the published vectors
UNLISTED = 0.7  # a paper that the words did not find is taken to have so much of their last cosine
# The share of a text's words that the library knows: in another language, and in its own.
FOREIGN, FAMILIAR = 0.4, 0.8


@dataclass(frozen=True)
class Trust:
    """By default, none."""

    weight: float = 0  # of the embeddings, beside the words
    share: float = 0  # of a published vector
    usual: float = 0  # the cosine of two unrelated papers' embeddings
    scale: float = 0  # from a cosine's excess over that, to a cosine of words


def familiarity(n_known: Any, n_words: Any) -> Vectors:
    """From 0, where a text's words tell the library nothing, to 1."""
    shares = np.interp(n_known / np.maximum(n_words, 1), [FOREIGN, FAMILIAR], [0, 1])
    return np.asarray(shares, np.float32)


def projected(embeddings: Vectors, matrix: Vectors) -> Vectors:
    """Zeros stay zeros."""
    return unit((embeddings @ matrix[:-1] - matrix[-1]) * embeddings.any(axis=1, keepdims=True))


class EncoderView:
    """It takes no room, and changes nothing, until `fitting.fit` has found cause to trust it.

    An embedding's *projection* is its first principal components, at unit length. The `rotation`
    turns that to where the library's own vectors lie.
    """

    def __init__(self, store: Store, embeddings: Embeddings, dimension: int) -> None:
        self._embeddings, self._dimension = embeddings, dimension
        self.table, self.index = Table(dimension, 0, store, NAME), CellIndex(store, NAME, dimension)
        self.matrix = store.array(f"{NAME}.matrix", np.float32, dimension)  # then the offset
        self.rotation = store.array(f"{NAME}.rotation", np.float32, dimension)
        saved = store.facts(NAME, self._facts)
        self.trust = Trust(**saved.get("trust", {}))
        self.series: int = saved.get("series", 0)  # of the embeddings that it was fitted to
        self.n_fitted: int = saved.get("fitted", 0)

    @property
    def is_used(self) -> bool:
        return self.trust.scale > 0 and self.series == self._embeddings.series

    def is_outgrown(self, n_papers: int) -> bool:
        return len(self._embeddings) > max(2 * self.n_fitted, n_papers / 4)

    def project(self, embeddings: Vectors) -> Vectors:
        if not self.is_used:
            return np.zeros((len(embeddings), self._dimension), np.float32)
        return projected(embeddings, self.matrix.values)

    def grow(self, n_rows: int) -> None:
        if self.is_used:
            self.table.grow(n_rows)

    def write(self, rows: Rows) -> None:
        """For distinct rows whose embeddings may have come, changed or gone."""
        if self.is_used:
            self.table.vectors[rows] = projections = self.project(self._embeddings.of_rows(rows))
            self.index.write(rows, projections)

    def of_rows(self, rows: Rows) -> Vectors:
        if not self.is_used:
            return np.zeros((len(rows), self._dimension), np.float32)
        return self.table.vectors[rows]

    def nearest(
        self,
        projections: Vectors,
        by_words: tuple[Rows, Vectors],
        familiar: Vectors,
        own: Rows | None = None,
    ) -> tuple[Rows, Vectors]:
        """Text links by both views, in the form and on the scale of those `by_words`.

        `own` are the rows that ask, unless they are drafts.
        """
        found, cosines = by_words
        k, table = found.shape[1], self.table.vectors
        for at in np.flatnonzero(projections.any(axis=1)).tolist():
            listed, query = found[at][cosines[at] > 0], projections[at]
            rows = self.index.candidates(query)
            rows = rows[rows != (-1 if own is None else own[at])]
            rows = rows[np.argsort(-(table[rows] @ query))[:k]]
            rows = np.r_[listed, rows[(rows[:, None] != listed).all(axis=1)]]
            words = np.full(len(rows), UNLISTED * cosines[at, -1])
            words[: len(listed)] = cosines[at, : len(listed)]
            scores = self.mixed(words, rows, query, familiar[at])
            best = np.argsort(-scores)[:k]
            found[at, : len(best)], cosines[at, : len(best)] = rows[best], scores[best]
        return found, cosines

    def mixed(self, by_words: Weights, rows: Rows, query: Vectors, familiar: float = 1) -> Weights:
        """The rows' likeness to a projection by both views, on the scale of the words' cosines.

        The words alone count where either has no embedding.
        """
        if not query.any():
            return by_words
        others, trust = self.table.vectors[rows], self.trust
        weights = (1 - (1 - BESIDE_WORDS * trust.weight) * familiar) * others.any(axis=1)
        likeness = (trust.scale * (others @ query - trust.usual)).clip(0, 1)
        scores: Weights = by_words + weights * (likeness - by_words)
        return scores

    def joined(
        self, vectors: Vectors, projections: Vectors, neighbours: Neighbours, rows: Rows
    ) -> Vectors:
        """Unit vectors with their share of the encoder's. A row without takes its neighbours'."""
        if not (self.is_used and len(self.rotation.values)):
            return vectors
        if (lacks := ~projections.any(axis=1)).any():
            origin = Space(self._dimension, Store())
            projections[lacks] = origin.around(neighbours, as_rows(rows[lacks]), self.table)
        share = np.float32(self.trust.share)
        return unit((1 - share) * vectors + share * projections @ self.rotation.values)

    def rotate(self, matrix: Vectors) -> None:
        """With the library's own vectors."""
        self.rotation.values[:] = self.rotation.values @ matrix

    def check(self, n_rows: int) -> None:
        if self.is_used:
            self.table.check(n_rows)
            self.index.check(n_rows)
            check_rows(self.matrix.values, self._embeddings.length + 1)

    def _facts(self) -> dict[str, Any]:
        return {"trust": asdict(self.trust), "series": self.series, "fitted": self.n_fitted}
