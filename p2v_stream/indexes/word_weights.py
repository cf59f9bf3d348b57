"""The TF-IDF weights of a few texts, which need no index."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from p2v_stream.indexes.terms import hashes_of, occurrences
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.term_statistics import counts_of, idf
from p2v_stream.storage.arrays import Rows, Vectors, as_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_TOKENS = 300  # of each paper


@dataclass(frozen=True)
class Words:
    """Some texts, as one entry for each word of each. A text's weights have unit length."""

    texts: Rows
    hashes: Rows
    weights: Vectors

    @classmethod
    def of_tokens(cls, corpus: Corpus, texts: Rows, tokens: Rows) -> "Words":
        pairs, counts = np.unique(tokens.astype(np.int64) << 32 | texts, return_counts=True)
        tokens, texts = as_rows(pairs >> 32), as_rows(pairs & 0xFFFFFFFF)
        seen = counts_of(corpus, tokens)
        weights = (1 + np.log(counts)) * idf(seen, max(corpus.tokens.total, 1))
        weights /= np.sqrt(np.bincount(texts, weights**2))[texts]
        return cls(texts, hashes_of(corpus, tokens), weights.astype(np.float32))

    @classmethod
    def of_papers(cls, corpus: Corpus, rows: Rows) -> "Words":
        return cls.of_tokens(corpus, *occurrences(corpus, rows, MOST_TOKENS))

    def matrix(self, n_texts: int, vocabulary: Rows) -> "csr_array":
        """With a column for each of these sorted hashes. Other words are left out."""
        from scipy.sparse import csr_array  # slow to import, and most commands do without it

        columns = vocabulary.searchsorted(self.hashes)
        kept = np.append(vocabulary, 0)[columns] == self.hashes  # no word's hash is 0
        entries = self.weights[kept], (self.texts[kept], columns[kept])
        return csr_array(entries, shape=(n_texts, len(vocabulary)))
