"""How much a term weighs, by how often the library has it."""

import numpy as np

from p2v_stream.library.corpus import Corpus
from p2v_stream.storage.arrays import Counts, Rows, Vectors, Weights

COUNT_OF_A_WAITING_WORD = 2  # about right for a word too rare for the vocabulary
RAREST = 1 / (1 << 16)  # the least share of the texts that a sample can tell


def idf(counts: Rows | Counts | Weights, total: float) -> Vectors:
    """The total is of texts or of tokens. Tokens make less of one rare word."""
    weights: Vectors = np.log1p(total / counts.clip(1), dtype=np.float32)
    return weights


def sampled_idf(holders: Counts, n_texts: int, n_tokens: int) -> Vectors:
    """It comes out about the same from a sample of the texts as from them all."""
    return idf(holders.clip(RAREST * n_texts), n_tokens)


def counts_of(corpus: Corpus, tokens: Rows) -> Counts:
    """How often the library has each token."""
    counts = np.full(len(tokens), COUNT_OF_A_WAITING_WORD)
    counts[tokens >= 0] = corpus.counts.values[tokens[tokens >= 0]]
    return counts
