"""The library's own text encoder: a text's vector is the TF-IDF-weighted sum of its words'."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from p2v_stream.library.corpus import Corpus
from p2v_stream.model._neighbours import add_to_items
from p2v_stream.model.kernel.bags import Bags
from p2v_stream.model.samplers._bags import bags_of_words, weighted_sums
from p2v_stream.model.tables import KernelTable, Table
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Counts, Rows, Vectors, in_blocks

TITLE, WHOLE = 0b00001, 0b11111  # of a text's five parts
WORDS_IN_A_STEP = 1024
SHORTEST = 0.05  # a sum of words that have learnt next to nothing


@dataclass(frozen=True)
class TextEncoder:
    table: KernelTable
    counts: Counts  # of each word, in the whole library
    n_texts: int

    def encode(self, tokens: Ragged, texts: Rows, title_lengths: Rows) -> Vectors:
        """Directions in the papers' space. A text without a known word gets zeros."""
        bags = self.bags(tokens, texts, title_lengths, np.full(len(texts), WHOLE, np.uint8))
        sums = weighted_sums(self.table, bags.starts, bags.rows, bags.weights)
        directions: Vectors = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(SHORTEST)
        return directions

    def bags(
        self,
        tokens: Ragged,
        texts: Rows,
        title_lengths: Rows,
        parts: NDArray[np.uint8],
        rate: float = 0,
        dropout: float = 0,
        seed: int = 0,
    ) -> Bags:
        starts, words, weights, rates = bags_of_words(
            tokens, texts, title_lengths, parts, self.counts, self.n_texts, dropout, seed
        )
        return Bags(self.table, starts, words, weights, rates * np.float32(rate), SHORTEST)


def start_words(
    corpus: Corpus, blocks: Iterable[tuple[Rows, Vectors]], words: Table
) -> Iterator[None]:
    """Makes each of `words`, which are zero, the mean direction of the rows that hold it."""
    for rows, directions in blocks:
        add_to_items(corpus.tokens, rows, np.ascontiguousarray(directions, np.float32), words)
        yield
    counts = np.maximum(corpus.counts.values, 1).astype(np.float32)
    for rows in in_blocks(len(words), WORDS_IN_A_STEP):
        words.vectors[rows] /= counts[rows, None]
