"""Papers' own texts and citing sentences, as an inverted index sees them.

A word is known here by its hash, so it counts from its first occurrence, before it has a vector.
"""

import numpy as np

from p2v_stream.indexes.postings import Texts
from p2v_stream.indexes.segment import Marks, Segment
from p2v_stream.indexes.terms import Occurrences, hashes_of, occurrences
from p2v_stream.library.library import Library
from p2v_stream.library.term_statistics import sampled_idf
from p2v_stream.storage.arrays import Rows, Vectors


class _Words(Texts):
    def __init__(self, library: Library) -> None:
        self._library, self._corpus = library, library.corpus

    def norms(self, segment: Segment, sample: list[Segment]) -> Vectors:
        """The lengths of the TF-IDF vectors."""
        holders = np.sum([other.holders(segment.terms) for other in sample], axis=0)
        n_texts = sum(int(np.count_nonzero(other.lengths)) for other in sample)
        n_tokens = sum(int(other.lengths.sum()) for other in sample)
        weights = np.repeat(sampled_idf(holders, n_texts, n_tokens), np.diff(segment.starts))
        weights *= 1 + np.log(segment.counts, dtype=np.float32)
        return np.sqrt(np.bincount(segment.texts, weights**2, len(segment))).astype(np.float32)


class PaperTexts(_Words):
    name = "papers"

    def __len__(self) -> int:
        return len(self._library.text_marks.values)

    def marks(self, rows: Rows) -> Marks:
        return self._library.text_marks.values[rows]

    def occurrences(self, rows: Rows) -> Occurrences:
        texts, tokens = occurrences(self._corpus, rows)
        return texts, hashes_of(self._corpus, tokens)


class SentenceTexts(_Words):
    name = "sentences"

    def __len__(self) -> int:
        return len(self._library.sentences.ends.values)

    def marks(self, rows: Rows) -> Marks:
        return self._corpus.sentence_marks.values[rows]

    def occurrences(self, rows: Rows) -> Occurrences:
        tokens = self._corpus.sentences
        return tokens.owners(rows), hashes_of(self._corpus, tokens.items(rows))
