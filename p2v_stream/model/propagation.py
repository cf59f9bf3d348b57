"""A start for every vector, which takes a second where SGNS from random ones takes twenty.

Each paper begins as a random projection of its terms. In each round it moves toward its
neighbours, and the whole is whitened so that a few large subjects do not take every dimension.
"""

from collections.abc import Callable, Iterator

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model._neighbours import add_to_items
from p2v_stream.model.space import Neighbours, Space
from p2v_stream.model.tables import Embedding, Table, finite
from p2v_stream.storage.arrays import Rows, Vectors, Weights, in_blocks, unit

ROUNDS = 2  # more blur what tells papers apart
OWN_SHARE = 0.3
WHITENING = 0.25  # the power of each direction's variance that it is divided by
LENGTH = 2.0  # about what SGNS gives a paper's vector
KEPT = 0.5  # of the direction that a row had, so that vectors stored earlier still find it
BLOCK = 1024  # rows: a few milliseconds of work


class Propagation:
    """Works a block of rows at a time on tables of its own, so a trainer can take arrivals
    between steps. The result is rotated onto the vectors that it replaces.
    """

    def __init__(self, library: Library, dimension: int) -> None:
        self._library, self._n_rows = library, len(library.ids)
        self._current, self._next, self._words = (Table(dimension) for _ in range(3))
        self._origin = Space(dimension)
        self._origin.radius = 1
        self._placed_meanwhile: set[int] = set()

    def leave_out(self, rows: Rows) -> None:
        """These have been placed, or have gone to another id, since it began."""
        self._placed_meanwhile.update(rows.tolist())

    def steps(
        self,
        seeds: Callable[[Rows], Vectors],
        neighbours: Callable[[], Neighbours],
        present: Callable[[Rows], Vectors],
    ) -> Iterator[None]:
        """`seeds` gives the rows' first vectors, and `present` those to be rotated onto."""

        def smoothed(rows: Rows) -> Vectors:
            around = self._origin.around(neighbours(), rows, self._current)
            return OWN_SHARE * self._current.vectors[rows] + (1 - OWN_SHARE) * around

        for source in (seeds, *[smoothed] * ROUNDS):
            yield from self._round(source)
        yield from self._rotate(present)
        self._words.grow(len(self._library.corpus.words))
        for rows in self._blocks():
            add_to_items(self._library.corpus.tokens, rows, self._current, self._words)
            yield

    def install(self, papers: Embedding, words: Embedding, space: Space) -> None:
        """A word starts as the mean of its papers."""
        self._current.grow(len(papers.v))
        self._current.vectors[list(self._placed_meanwhile)] = 0
        for rows in in_blocks(len(papers.v), BLOCK):
            before = space.directions(papers.v.vectors[rows])
            vectors = LENGTH * unit(self._current.vectors[rows] + KEPT * before)
            papers.v.vectors[rows] = papers.u.vectors[rows] = vectors
        counts = np.maximum(self._library.corpus.counts.values, 1).astype(np.float32)
        for rows in in_blocks(len(self._words), BLOCK):
            means = self._words.vectors[rows] / counts[rows, None]
            words.v.vectors[rows] = words.u.vectors[rows] = means

    def _round(self, source: Callable[[Rows], Vectors]) -> Iterator[None]:
        dimension = self._current.dimension
        count, total, products = 0, np.zeros(dimension), np.zeros((dimension, dimension))
        for rows in self._blocks():
            self._next.vectors[rows] = unit(source(rows))
            papers = self._next.vectors[self._library.ids.having(Status.PAPER, rows)]
            count += len(papers)
            total += papers.sum(axis=0)
            products += papers.T @ papers
            yield
        mean = total / (count + 1)  # so that a lone paper keeps a direction
        variances, axes = np.linalg.eigh(products / (count + 1) - np.outer(mean, mean))
        # Few papers span few dimensions, and whitening those fully would set all equally far apart.
        floor = 1 / (count + 1)
        whitening = (axes * (variances.clip(0) + floor) ** -WHITENING) @ axes.T
        self._current, self._next = self._next, self._current
        yield from self._transform(mean, whitening)

    def _rotate(self, present: Callable[[Rows], Vectors]) -> Iterator[None]:
        """Orthogonal Procrustes."""
        products = np.zeros((self._current.dimension,) * 2)
        for rows in self._blocks():
            products += self._current.vectors[rows].T @ finite(present(rows))
            yield
        left, _, right = np.linalg.svd(products)
        yield from self._transform(np.zeros(len(left)), left @ right)

    def _transform(self, mean: Weights, matrix: Weights) -> Iterator[None]:
        mean, matrix = mean.astype(np.float32), matrix.astype(np.float32)
        for rows in self._blocks():
            self._current.vectors[rows] = unit((self._current.vectors[rows] - mean) @ matrix)
            yield

    def _blocks(self) -> Iterator[Rows]:
        for rows in in_blocks(self._n_rows, BLOCK):
            for table in (self._current, self._next):  # later rows are among the neighbours
                table.grow(len(self._library.ids))
            yield rows
