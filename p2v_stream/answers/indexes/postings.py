"""Scores of every paper against a bag of words, from the tokens that the library already holds."""

from typing import Any

import numpy as np
from scipy import sparse

from p2v_stream.library._ragged import Ragged
from p2v_stream.library.arrays import Rows, Vectors, as_rows, unit
from p2v_stream.library.library import Library

Matrix = Any  # sparse, one row for each text


def as_matrix(lists: Ragged, n_columns: int) -> Matrix:
    """How often each row lists each column. Words that are still waiting are left out."""
    rows, columns = lists.owners(), lists.items()
    known = columns >= 0
    places = rows[known], columns[known]
    return sparse.csr_matrix((np.ones(known.sum(), np.float32), places), (lists.n_rows, n_columns))


class _Postings:
    """Texts that change later are kept in a second, small matrix."""

    def __init__(self, library: Library, lists: Ragged) -> None:
        self._library, self._lists = library, lists
        counts = self._counts(as_rows(np.arange(lists.n_rows)))
        self._holders = counts.getnnz(axis=0)
        self._n_texts = int(np.count_nonzero(counts.getnnz(axis=1))) or 1
        self._mean_length = max(counts.sum() / self._n_texts, 1)
        self._base = self._weigh(counts).tocsc()
        self._changed, self._overlay = as_rows([]), None

    def refresh(self, rows: Rows) -> None:
        self._changed, self._overlay = np.union1d(self._changed, rows), None

    def scores(self, tokens: list[int]) -> Vectors:
        words, counts = np.unique(as_rows(tokens), return_counts=True)
        weights = self._query(as_rows(words), counts.astype(np.float32))
        scores, old = np.zeros(self._lists.n_rows, np.float32), words < self._base.shape[1]
        scores[: self._base.shape[0]] = self._base[:, words[old]] @ weights[old]
        if len(self._changed):
            if self._overlay is None:
                self._overlay = self._weigh(self._counts(self._changed)).tocsc()
            scores[self._changed] = self._overlay[:, words] @ weights
        return scores

    def _rarity(self, words: Rows) -> Vectors:
        holders = np.ones(len(words), np.float32)
        old = words < len(self._holders)
        holders[old] = self._holders[words[old]]
        rarity: Vectors = np.log((self._n_texts + 1) / (holders + 0.5), dtype=np.float32)
        return rarity

    def _counts(self, rows: Rows) -> Matrix:
        return as_matrix(self._lists.take(rows), len(self._library.corpus.words))

    def _weigh(self, counts: Matrix) -> Matrix:
        raise NotImplementedError

    def _query(self, words: Rows, counts: Vectors) -> Vectors:
        raise NotImplementedError


class TfIdf(_Postings):
    """The cosine of TF-IDF over titles and abstracts, or over citing sentences."""

    def _weigh(self, counts: Matrix) -> Matrix:
        counts.data = (1 + np.log(counts.data)) * self._rarity(counts.indices)
        lengths = np.sqrt(np.asarray(counts.power(2).sum(axis=1)).ravel())
        counts.data /= np.repeat(lengths, counts.getnnz(axis=1))
        return counts

    def _query(self, words: Rows, counts: Vectors) -> Vectors:
        return unit((1 + np.log(counts)) * self._rarity(words))


class CitedAs(_Postings):
    """BM25 over a paper's own text and the sentences that cite it, as a share of the most that
    the query could score. Length counts little: it is mostly a sign of being cited.
    """

    SATURATION, LENGTH_MATTERS = 2.0, 0.3

    def _counts(self, rows: Rows) -> Matrix:
        corpus, cited = self._library.corpus, self._library.sentences.ends.values[:, 1]
        sentences = as_rows(np.flatnonzero(np.isin(cited, rows)))
        places = np.searchsorted(rows, cited[sentences]), np.arange(len(sentences))
        ones = np.ones(len(sentences), np.float32)
        gather = sparse.csr_matrix((ones, places), (len(rows), len(sentences)))
        said = as_matrix(corpus.sentences.take(sentences), len(corpus.words))
        return super()._counts(rows) + gather @ said

    def _weigh(self, counts: Matrix) -> Matrix:
        lengths = np.asarray(counts.sum(axis=1)).ravel() / self._mean_length
        damping = self.SATURATION * (1 + self.LENGTH_MATTERS * (lengths - 1))
        counts.data /= counts.data + np.repeat(damping, counts.getnnz(axis=1))
        return counts

    def _query(self, words: Rows, counts: Vectors) -> Vectors:
        rarity = self._rarity(words)
        shares: Vectors = rarity / max(rarity.sum(), 1e-9)
        return shares
