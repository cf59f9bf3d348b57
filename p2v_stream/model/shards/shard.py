"""A part of a library that can be trained with nothing else at hand."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

import numpy as np

from p2v_stream.library.graph import Links
from p2v_stream.model.hyperparameters import Hyperparameters
from p2v_stream.model.objectives import Roots, Tables, TrainingData
from p2v_stream.model.samplers._distribution import Distribution
from p2v_stream.model.space import Space
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import CACHE_LINE, Counts, Rows, Vectors, Weights, aligned_zeros


class Lists(NamedTuple):
    """A list for each row, end to end."""

    lengths: Counts
    items: Rows


@dataclass(frozen=True)
class TableCopy:
    """Some rows of a `Table`."""

    padded: Vectors
    decay: Vectors
    dimension: int
    held: Vectors = field(default_factory=lambda: np.zeros(0, np.float32))

    def trainable(self) -> "TableCopy":
        """Itself, unless a trip to another process has left it read-only or unaligned."""
        if self.padded.flags.writeable and self.padded.ctypes.data % CACHE_LINE == 0:
            return self
        padded = aligned_zeros(self.padded.shape, np.float32)
        padded[:] = self.padded
        return replace(self, padded=padded)


@dataclass(frozen=True)
class Shard:
    """Arrays and numbers only, so that it can be pickled.

    Pairs start at its own rows. It also holds outside rows that those link to, and words that
    they use. Links, tokens and sentences are numbered by their places in `rows` and `words`.
    """

    rows: Rows  # in the library: its own, then the outside ones, each in ascending order
    words: Rows  # in the library, ascending
    references: Lists  # of every row; each link has an end among its own rows
    tokens: Lists  # of its own rows; -1 is a word that it does not hold
    title_lengths: Rows
    sentences: Lists  # in which its own rows cite
    sentence_ends: Rows
    link_roots: Counts
    text_roots: Counts
    citing_roots: Weights
    paper_noise: Weights
    word_noise: Weights
    keep: Vectors
    word_counts: Counts  # in the library, as are `n_texts` and `frequency`
    n_texts: int
    frequency: Vectors
    tables: Tables[TableCopy]  # `paper_v` holds outside rows only if the model trains them
    space: Space
    share: float  # of the library's pairs
    params: Hyperparameters  # with the objectives' shares within this shard
    settings: Settings


class Trained(NamedTuple):
    tables: Tables[TableCopy]
    pairs: Counter[str]  # by objective


def train_shard(shard: Shard, steps: Iterable[tuple[int, float]], seed: int) -> Trained:
    """Trains the shard's share of each step, given as the whole library's pairs and their rate.

    It touches nothing outside the shard. To save memory, the shard's tables are trained where
    they lie if they can be.
    """
    tables = Tables(*(table.trainable() for table in shard.tables))
    roots = Roots(
        Distribution(shard.link_roots),
        Distribution(shard.text_roots),
        Distribution(np.minimum(shard.sentences.lengths, 1)),
        Distribution(shard.citing_roots),
    )
    data = TrainingData(
        Links(Ragged.from_packed(*shard.references)),
        Ragged.from_packed(*shard.tokens),
        shard.title_lengths,
        Ragged.from_packed(*shard.sentences),
        shard.sentence_ends,
        shard.keep,
        shard.word_counts,
        shard.n_texts,
        shard.frequency,
        roots,
        Distribution(shard.paper_noise),
        Distribution(shard.word_noise),
        tables,
        shard.space,
        shard.params,
        shard.settings,
    )
    trained, rng = Counter[str](), Random(seed)
    with ThreadPoolExecutor(shard.settings.threads, "train") as threads:
        for pairs, rate in steps:
            trained += data.train(roots, round(pairs * shard.share), rate, rng, threads)
    return Trained(tables, trained)
