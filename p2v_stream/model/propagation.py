"""A start for every vector, which takes a second where SGNS from random ones takes twenty.

Each paper begins as a random projection of its terms. In each round it moves toward its
neighbours, and the whole is whitened so that a few large subjects do not take every dimension.
"""

from collections.abc import Callable, Iterator

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model._neighbours import add_to_items
from p2v_stream.model.placement import Placement
from p2v_stream.model.space import Space
from p2v_stream.model.tables import Embedding, Table
from p2v_stream.storage.arrays import Rows, Vectors, Weights, finite, in_blocks, unit
from p2v_stream.storage.store import Store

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

    def __init__(
        self,
        library: Library,
        placement: Placement,
        papers: Embedding,
        words: Embedding,
        space: Space,
    ) -> None:
        self._library, self._n_rows, self._placement = library, len(library.ids), placement
        self._papers, self._words, self._space = papers, words, space
        self._current, self._next, self._word_sums = (
            Table(papers.v.dimension, store=library.store) for _ in range(3)
        )
        self._origin = Space(papers.v.dimension, Store())
        self._origin.radius = 1
        self._placed_meanwhile: set[int] = set()

    def leave_out(self, rows: Rows) -> None:
        """These have been placed, or have gone to another id, since it began."""
        self._placed_meanwhile.update(rows.tolist())

    def steps(self) -> Iterator[None]:
        """The last step replaces the vectors."""
        yield from self._placement.link_texts()
        for source in (self._placement.seeds, *[self._smoothed] * ROUNDS):
            yield from self._round(source)
        yield from self._rotate()
        self._word_sums.grow(len(self._words.v))
        for rows in self._blocks():
            add_to_items(self._library.corpus.tokens, rows, self._current, self._word_sums)
            yield
        self._install()

    def _smoothed(self, rows: Rows) -> Vectors:
        around = self._origin.around(self._placement.neighbours(), rows, self._current)
        return OWN_SHARE * self._current.vectors[rows] + (1 - OWN_SHARE) * around

    def _directions_before(self, rows: Rows) -> Vectors:
        return self._space.directions(self._papers.v.vectors[rows])

    def _install(self) -> None:
        """A word starts as the mean of its papers."""
        papers, words = self._papers, self._words
        papers.expect_writes()
        words.expect_writes()
        self._current.grow(len(papers.v))
        self._current.vectors[list(self._placed_meanwhile)] = 0
        for rows in in_blocks(len(papers.v), BLOCK):
            mixed = self._current.vectors[rows] + KEPT * self._directions_before(rows)
            papers.v.vectors[rows] = papers.u.vectors[rows] = LENGTH * unit(mixed)
        counts = np.maximum(self._library.corpus.counts.values, 1).astype(np.float32)
        for rows in in_blocks(len(self._word_sums), BLOCK):
            means = self._word_sums.vectors[rows] / counts[rows, None]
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

    def _rotate(self) -> Iterator[None]:
        """Orthogonal Procrustes."""
        products = np.zeros((self._current.dimension,) * 2)
        for rows in self._blocks():
            products += self._current.vectors[rows].T @ finite(self._directions_before(rows))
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
