"""The words of some papers, as an index takes them."""

import numpy as np

from p2v_stream.library.corpus import Corpus
from p2v_stream.storage.arrays import Counts, Mask, Rows, Weights

Occurrences = tuple[Rows, Rows]  # the text and the token of each

PIVOT = 0.4


def occurrences(corpus: Corpus, papers: Rows, most: int | None = None) -> Occurrences:
    """The papers' tokens, or the first `most` of each. A title's are counted twice."""
    texts, tokens = corpus.tokens.owners(papers), corpus.tokens.items(papers)
    lengths = corpus.tokens.lengths(papers)
    in_title = _first(corpus.title_lengths(papers), lengths)
    kept = slice(None) if most is None else _first(lengths.clip(max=most), lengths)
    return np.r_[texts[kept], texts[in_title]], np.r_[tokens[kept], tokens[in_title]]


def _first(counts: Rows | Counts, lengths: Counts) -> Mask:
    """Marks so many items at the start of each list, where the lists lie end to end."""
    runs = np.column_stack([counts, lengths - counts])
    return np.repeat(np.tile([True, False], len(runs)), runs.ravel())


def hashes_of(corpus: Corpus, tokens: Rows) -> Rows:
    """A token that still waits for the vocabulary is its word's hash already."""
    hashes, is_known = tokens.copy(), tokens >= 0
    hashes[is_known] = corpus.word_hashes.values[tokens[is_known]]
    return hashes


def typical(lengths: Weights) -> float:
    return float(lengths.sum() / np.count_nonzero(lengths)) if lengths.any() else 1.0


def pivoted(lengths: Weights, typical_length: float) -> Weights:
    """What to divide by. With its own length, a very short text wins on one word in common."""
    return (1 - PIVOT) * lengths + PIVOT * typical_length
