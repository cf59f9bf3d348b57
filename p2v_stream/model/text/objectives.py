"""What the text encoder learns: to cite, and to know the parts of one paper for each other's.

Each trains on small batches, by a softmax over cosines. A pair is one word of an example.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from p2v_stream.library.term_statistics import idf
from p2v_stream.model.hyperparameters import HIGHEST_RATE
from p2v_stream.model.kernel._softmax import softmax_update
from p2v_stream.model.kernel.bags import Bags, Targets
from p2v_stream.model.samplers._bags import LONGEST_TEXT, some_items
from p2v_stream.model.samplers._distribution import Distribution
from p2v_stream.model.space import Space
from p2v_stream.model.tables import KernelTable
from p2v_stream.model.text.encoder import TITLE, WHOLE, TextEncoder
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Counts, Rows, Vectors, Weights, as_rows

MOST_REFERENCES = 16  # in one example
OWN_SHARE = 0.17  # of a text's targets, where it has references: the paper itself
N_NEGATIVES = 128  # beside the other examples' targets
TITLES_ALONE, DROPOUT = 1 / 3, 0.3
WELL_KNOWN = 20  # a paper that is a target more often than this takes shorter steps


def citing_weight(recency: Weights, n_references: Counts, n_tokens: Counts) -> Weights:
    """How often a paper is an example. What new papers will cite shows most in recent ones."""
    weights: Weights = (0.02 + recency**1.2) * np.minimum(1 + n_references, 8) * (n_tokens > 0)
    return weights


@dataclass(frozen=True)
class CitedPapers:
    """The papers that texts choose among."""

    table: KernelTable
    space: Space
    frequency: Vectors  # as a target, in the units of `citing_weight`

    def bags(self, rows: Rows, rate: float) -> Bags:
        rates = np.full(len(rows), rate, np.float32)
        rates /= np.sqrt(1 + self.frequency[rows] / WELL_KNOWN)
        if len(held := self.table.held):
            rates *= 1 - held[rows]
        starts, ones = np.arange(len(rows) + 1, dtype=np.int32), np.ones(len(rows), np.float32)
        return Bags(self.table, starts, rows, ones, rates, self.space.shortest, self.space.centre)


@dataclass(frozen=True)
class TextObjective(ABC):
    name: str
    share: float
    roots: Distribution
    encoder: TextEncoder
    tokens: Ragged

    FEWEST, MOST = 1, 256  # examples in a batch

    def train(self, pairs: float, rate: float, seed: int) -> int:
        """Trains its share of so many pairs, on average, and returns how many that was."""
        rng, left, done = np.random.default_rng(seed), pairs * self.share, 0
        while left > 0 and self.roots.total:
            rows = self.roots.sample(self.MOST, _seed(rng))
            costs = np.cumsum(self.tokens.lengths(rows).clip(1, LONGEST_TEXT))
            count = min(max(int(costs.searchsorted(left)), self.FEWEST), self.MOST)
            if rng.random() * (cost := int(costs[count - 1])) < left:
                self.step(rows[:count], rate / HIGHEST_RATE, rng)
                done += cost
            left -= cost
        return done

    @abstractmethod
    def step(self, rows: Rows, rate: float, rng: np.random.Generator) -> float:
        """Returns the mean loss. The rate is a share of the usual highest one."""


@dataclass(frozen=True)
class CitingObjective(TextObjective):
    """A paper's words predict the papers that it cites, and itself."""

    title_lengths: Rows
    references: Ragged | None
    papers: CitedPapers
    replay: Distribution  # whose examples `papers.frequency` counts

    MOST, SCALE, WORD_RATE, PAPER_RATE = 64, 10, 0.6, 3.0

    def step(self, rows: Rows, rate: float, rng: np.random.Generator) -> float:
        cited, lengths = rows[:0], np.zeros(len(rows), np.int32)
        if self.references:
            cited, lengths = some_items(self.references, rows, MOST_REFERENCES, _seed(rng))
        each, n_rows = np.arange(len(rows), dtype=np.int32), len(self.papers.table.padded)
        negatives = rng.integers(n_rows, size=N_NEGATIVES, dtype=np.int32)
        keys, places = np.unique(np.concatenate([rows, cited, negatives]), return_inverse=True)
        own, owners = np.where(lengths, OWN_SHARE, 1), np.repeat(each, lengths)
        targets = Targets(
            np.concatenate([each, owners]),
            as_rows(places[:-N_NEGATIVES]),
            np.concatenate([own, (1 - OWN_SHARE) / lengths[owners]], dtype=np.float32),
        )
        # Much-cited papers are among the keys more often. Without this they would be pushed away.
        draws = (
            len(rows) * self.papers.frequency[keys] / max(self.replay.total, 1)
            + N_NEGATIVES / n_rows
        )
        bias = -np.log(-np.expm1(-draws), dtype=np.float32)
        parts = np.where(rng.random(len(rows)) < TITLES_ALONE, TITLE, WHOLE).astype(np.uint8)
        titles, word_rate = self.title_lengths[rows], self.WORD_RATE * rate**0.5
        texts = self.encoder.bags(self.tokens, rows, titles, parts, word_rate, DROPOUT, _seed(rng))
        papers = self.papers.bags(keys, self.PAPER_RATE * rate)
        return softmax_update(texts, papers, targets, bias, self.SCALE) / len(rows)


@dataclass(frozen=True)
class SentenceObjective(TextObjective):
    """A citing sentence predicts the paper that it cites, as in hyperdoc2vec."""

    cited: Rows
    papers: CitedPapers

    SCALE, WORD_RATE, PAPER_RATE = 14, 0.3, 0.4

    def step(self, rows: Rows, rate: float, rng: np.random.Generator) -> float:
        negatives = rng.integers(len(self.papers.table.padded), size=N_NEGATIVES, dtype=np.int32)
        keys, places = np.unique(np.concatenate([self.cited[rows], negatives]), return_inverse=True)
        each, ones = np.arange(len(rows), dtype=np.int32), np.ones(len(rows), np.float32)
        parts, word_rate = np.full(len(rows), WHOLE, np.uint8), self.WORD_RATE * rate**0.5
        texts = self.encoder.bags(
            self.tokens, rows, np.zeros_like(rows), parts, word_rate, DROPOUT, _seed(rng)
        )
        papers = self.papers.bags(keys, self.PAPER_RATE * rate)
        targets, bias = Targets(each, as_rows(places[each]), ones), np.zeros(len(keys), np.float32)
        return softmax_update(texts, papers, targets, bias, self.SCALE) / len(rows)


@dataclass(frozen=True)
class HalvesObjective(TextObjective):
    """A paper's title and quarters are dealt into two halves, which find each other."""

    title_lengths: Rows
    others: Distribution  # fill a batch whose roots are few

    FEWEST, SCALE, WORD_RATE, USUAL_IDF = 64, 10, 1.0, 5

    def step(self, rows: Rows, rate: float, rng: np.random.Generator) -> float:
        distinct = np.unique(rows)
        rows = np.union1d(distinct, self.others.sample(len(rows) - len(distinct), _seed(rng)))
        parts, titles = rng.integers(1, WHOLE, len(rows), np.uint8), self.title_lengths[rows]
        first, second = (
            self.encoder.bags(self.tokens, rows, titles, some, self.WORD_RATE * rate**0.5)
            for some in (parts, WHOLE ^ parts)
        )
        for bags in (first, second):  # a rare word would only learn its few papers by heart
            counts = self.encoder.counts[bags.rows].clip(1, self.encoder.n_texts)
            bags.rates[:] *= self.USUAL_IDF / idf(counts, self.encoder.n_texts)
        bias = np.zeros(len(rows), np.float32)
        return softmax_update(first, second, None, bias, self.SCALE) / len(rows)


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 63))
