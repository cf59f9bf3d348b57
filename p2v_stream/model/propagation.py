"""A start for every vector, which takes a second where SGNS from random ones takes twenty.

Each paper begins as a random projection of its terms. In each round it moves toward its
neighbours, and the whole is whitened so that a few large subjects do not take every dimension.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.model.model import Model
from p2v_stream.model.space import Space
from p2v_stream.model.tables import KernelTable, Table
from p2v_stream.model.text.encoder import TextEncoder, start_words
from p2v_stream.model.text.objectives import HalvesObjective
from p2v_stream.model.workers import Workers
from p2v_stream.storage.arrays import Counts, Rows, Vectors, Weights, finite, in_blocks, unit
from p2v_stream.storage.store import Store

ROUNDS = 2  # more blur what tells papers apart
OWN_SHARE = 0.3
WHITENING = 0.25  # the power of each direction's variance that it is divided by
LENGTH = 2.0  # about what SGNS gives a paper's vector
KEPT = 0.5  # of the direction that a free row had, so that its first vector still finds it
PASSES, MOST_PAIRS, PAIRS_IN_A_STEP = 3, 200_000_000, 40_000  # of the text encoder
MOST_SHRUNK = 0.8
BLOCK = 1024  # rows: a few milliseconds of work
ROWS_LINKED_TOGETHER = 128  # the same


def link_texts(model: Model, workers: Workers) -> Iterator[int]:
    """Links the texts anew, as most were linked in a smaller library. Held rows keep their links.

    Gives the size of each block of rows that is done.
    """
    n_rows = len(model.library.ids) * model.placement.uses_terms
    for rows, found in workers.over_rows(_nearest_texts, n_rows, ROWS_LINKED_TOGETHER):
        model.placement.text_links.write(*found)
        yield len(rows)


def _nearest_texts(model: Model, rows: Rows) -> tuple[Rows, Rows, Vectors]:
    if len(held := model.papers.v.held):
        rows = rows[held[rows] < 1]
    return rows, *model.placement.nearest_texts(rows)


def _seeds(model: Model, rows: Rows) -> Vectors:
    return unit(model.placement.seeds(rows))


def _smoothed(model: Model, rows: Rows, current: KernelTable) -> Vectors:
    origin = Space(current.dimension, Store())
    origin.radius = 1
    around = origin.around(model.placement.neighbours(), rows, current)
    return unit(OWN_SHARE * current.padded[rows, : current.dimension] + (1 - OWN_SHARE) * around)


class Propagation:
    """Works a block of rows at a time on tables of its own, so a trainer can take arrivals
    between steps. The result is rotated onto the vectors that it replaces.
    """

    def __init__(self, model: Model, space: Space, kept: float) -> None:
        self._library, self._n_rows = model.library, len(model.library.ids)
        self._papers, self._words, self._space = model.papers, model.words, space
        self._current, self._next, self._word_starts = (
            Table(model.settings.dimension, store=model.store) for _ in range(3)
        )
        self._samplers, self._settings = model.samplers, model.settings
        self._kept, self._placed_meanwhile = kept, set[int]()

    def leave_out(self, rows: Rows) -> None:
        """These have been placed, or have gone to another id, since it began."""
        self._placed_meanwhile.update(rows.tolist())

    def steps(self, workers: Workers) -> Iterator[None]:
        """`link_texts` comes first. The last step replaces the vectors."""
        yield from self._round(workers, _seeds)
        for _ in range(ROUNDS):
            yield from self._round(workers, _smoothed, self._current)
        yield from self._rotate()
        self._word_starts.grow(len(self._words.v))
        mixed = ((rows, self._mixed(rows)) for rows in self._blocks())
        yield from start_words(self._library.corpus, mixed, self._word_starts)
        if self._samplers.params.trust:
            yield from self._learn_text()
        self._install()

    def _encoder(self) -> TextEncoder:
        self._word_starts.grow(len(self._words.v))
        return replace(self._samplers.data.encoder, table=self._word_starts)

    def _learn_text(self) -> Iterator[None]:
        """Papers with few links move toward what the encoder makes of their text."""
        params, corpus = self._samplers.params, self._library.corpus
        pairs = min(PASSES * corpus.tokens.total, MOST_PAIRS) * self._settings.effort
        pairs *= (unlinked := self._share_unlinked())
        # Shorter words turn more easily, and the more that is learnt, the less their start matters.
        self._word_starts.vectors[:] *= 1 - MOST_SHRUNK * params.trust * unlinked
        n_steps, roots = math.ceil(pairs / PAIRS_IN_A_STEP), self._samplers.replay.text
        for step in range(n_steps):
            texts = self._encoder(), corpus.tokens, corpus.title_length_column.values
            halves, left = HalvesObjective("halves", 1, roots, *texts, roots), 1 - step / n_steps
            halves.train(pairs / n_steps, params.rate * left, self._settings.seed + step)
            yield
        for rows in self._blocks():
            learnt = self._encoder().encode(corpus.tokens, rows, corpus.title_lengths(rows))
            shares = (params.trust / (1 + self._degrees(rows))).astype(np.float32)[:, None]
            self._current.vectors[rows] = unit(
                shares * learnt + (1 - shares) * self._current.vectors[rows]
            )
            yield

    def _degrees(self, rows: Rows) -> Counts:
        return self._library.graph.live.degrees(rows) * (self._settings.gamma != 0)

    def _share_unlinked(self) -> float:
        rows = self._samplers.replay.text.sample(BLOCK, self._settings.seed)
        return float((1 / (1 + self._degrees(rows))).sum() / BLOCK)

    def _directions_before(self, rows: Rows) -> Vectors:
        return self._space.directions(self._papers.v.vectors[rows])

    def _held(self, rows: Rows) -> Vectors:
        held = self._papers.v.held
        return held[rows] if len(held) else np.zeros(len(rows), np.float32)

    def _mixed(self, rows: Rows) -> Vectors:
        """The directions that these rows start from."""
        held, before = self._held(rows)[:, None], self._directions_before(rows)
        return unit(
            held * before + (1 - held) * (self._current.vectors[rows] + self._kept * before)
        )

    def _install(self) -> None:
        papers, words = self._papers, self._words
        papers.expect_writes()
        words.expect_writes()
        self._current.grow(len(papers.v))
        self._current.vectors[list(self._placed_meanwhile)] = 0
        space = self._space
        centre, length = (space.centre, space.radius) if len(papers.v.held) else (0, LENGTH)
        for rows in in_blocks(len(papers.v), BLOCK):
            mixed, is_free = self._mixed(rows), self._held(rows) < 1
            papers.v.vectors[rows[is_free]] = centre + length * mixed[is_free]
            papers.u.vectors[rows] = LENGTH * mixed
        for rows in in_blocks(len(self._word_starts), BLOCK):
            for table in (words.v, words.u, words.encoder):
                table.vectors[rows] = self._word_starts.vectors[rows]

    def _round(
        self, workers: Workers, source: Callable[..., Vectors], *shared: Table
    ) -> Iterator[None]:
        dimension = self._current.dimension
        count, total, products = 0, np.zeros(dimension), np.zeros((dimension, dimension))
        self._grow()
        for rows, vectors in workers.over_rows(source, self._n_rows, BLOCK, *shared):
            self._next.vectors[rows] = vectors
            papers = self._next.vectors[self._library.ids.having(Status.PAPER, rows)]
            count += len(papers)
            total += papers.sum(axis=0)
            products += papers.T @ papers
            yield
            self._grow()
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
            self._grow()
            yield rows

    def _grow(self) -> None:
        """Rows that have come since it began are among the neighbours."""
        for table in (self._current, self._next):
            table.grow(len(self._library.ids))
