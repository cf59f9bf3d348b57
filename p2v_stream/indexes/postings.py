"""Scores of every paper against a bag of words, from the tokens that the library already holds.

A word is known here by its hash, so it counts from its first sighting, before it has a vector.
"""

from typing import Any

import numpy as np
from scipy import sparse

from p2v_stream.indexes.neighbour_sums import look_up
from p2v_stream.indexes.terms import (
    Occurrences,
    hashes_of,
    occurrences,
    pivoted,
    rarity,
    typical,
)
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.library import Library
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, unit

Matrix = Any  # sparse, one row for each text


def as_matrix(lists: Ragged, n_columns: int) -> Matrix:
    """How often each row lists each column. Words that are still waiting are left out."""
    rows, columns = lists.owners(), lists.items()
    known = columns >= 0
    places = rows[known], columns[known]
    return sparse.csr_matrix((np.ones(known.sum(), np.float32), places), (lists.n_rows, n_columns))


def _count(corpus: Corpus, n_texts: int, texts: Rows, tokens: Rows) -> tuple[Rows, Matrix]:
    """The hashes of the words, in order, and how often each text holds each."""
    waiting = tokens < 0
    words = as_rows(np.flatnonzero(np.bincount(tokens[~waiting])))
    # Only distinct words are hashed and sorted: the tokens may be hundreds of millions.
    hashes = np.concatenate([hashes_of(corpus, words), tokens[waiting]])
    terms, places = np.unique(hashes, return_inverse=True)
    column_of = np.zeros(len(corpus.words) + 1, np.int32)
    column_of[words] = places[: len(words)]
    columns = column_of[np.maximum(tokens, 0)]
    columns[waiting] = places[len(words) :]
    ones = np.ones(len(tokens), np.float32)
    return terms, sparse.csr_matrix((ones, (texts, columns)), (n_texts, len(terms)))


class _Postings:
    """Texts that change later are kept in a second, small matrix."""

    def __init__(self, library: Library, lists: Ragged) -> None:
        self._library, self._lists = library, lists
        self._terms, counts = self._counts(as_rows(np.arange(lists.n_rows)))
        self._holders = counts.getnnz(axis=0)
        self._n_texts = int(np.count_nonzero(counts.getnnz(axis=1))) or 1
        self._mean_length = max(counts.sum() / self._n_texts, 1)
        self._base = self._terms, self._weigh(self._terms, counts).tocsc()
        self._changed = as_rows([])
        self._overlay: tuple[Rows, Matrix] | None = None

    def refresh(self, rows: Rows) -> None:
        self._changed, self._overlay = np.union1d(self._changed, rows), None

    def scores(self, hashes: Rows) -> Vectors:
        terms, counts = np.unique(hashes, return_counts=True)
        weights = self._query(terms, counts.astype(np.float32))

        def product(columns: Rows, matrix: Matrix) -> Any:
            held = look_up(columns, np.arange(1, len(columns) + 1), terms) - 1
            return matrix[:, held[held >= 0]] @ weights[held >= 0]

        scores = np.zeros(self._lists.n_rows, np.float32)
        scores[: self._base[1].shape[0]] = product(*self._base)
        if len(self._changed):
            if self._overlay is None:
                columns, matrix = self._counts(self._changed)
                self._overlay = columns, self._weigh(columns, matrix).tocsc()
            scores[self._changed] = product(*self._overlay)
        return scores

    def _holding(self, terms: Rows) -> Rows:
        return look_up(self._terms, self._holders, terms).clip(1)

    def _counts(self, rows: Rows) -> tuple[Rows, Matrix]:
        return _count(self._library.corpus, len(rows), *self._occurrences(rows))

    def _occurrences(self, rows: Rows) -> Occurrences:
        if self._lists is self._library.corpus.tokens:
            return occurrences(self._library.corpus, rows)
        return self._lists.owners(rows), self._lists.items(rows)

    def _weigh(self, terms: Rows, counts: Matrix) -> Matrix:
        raise NotImplementedError

    def _query(self, terms: Rows, counts: Vectors) -> Vectors:
        raise NotImplementedError


class TfIdf(_Postings):
    """TF-IDF over papers' own text, or over citing sentences."""

    _typical: float | None = None

    def _weigh(self, terms: Rows, counts: Matrix) -> Matrix:
        counts.data = (1 + np.log(counts.data)) * self._rarity(terms)[counts.indices]
        lengths = np.sqrt(np.asarray(counts.power(2).sum(axis=1)).ravel())
        self._typical = self._typical or typical(lengths)
        counts.data /= np.repeat(pivoted(lengths, self._typical), counts.getnnz(axis=1))
        return counts

    def _query(self, terms: Rows, counts: Vectors) -> Vectors:
        return unit((1 + np.log(counts)) * self._rarity(terms))

    def _rarity(self, terms: Rows) -> Vectors:
        return rarity(self._holding(terms), self._n_texts * self._mean_length)


class CitedAs(_Postings):
    """BM25 over a paper's own text and the sentences that cite it, as a share of the most that
    the query could score. Length counts little: it is mostly a sign of being cited.
    """

    SATURATION, LENGTH_MATTERS = 2.0, 0.3

    def _occurrences(self, rows: Rows) -> Occurrences:
        said, cited = self._library.corpus.sentences, self._library.sentences.ends.values[:, 1]
        sentences = as_rows(np.flatnonzero(np.isin(cited, rows)))
        papers = as_rows(np.searchsorted(rows, cited[sentences]))
        texts, tokens = super()._occurrences(rows)
        return np.r_[texts, papers[said.owners(sentences)]], np.r_[tokens, said.items(sentences)]

    def _weigh(self, terms: Rows, counts: Matrix) -> Matrix:
        lengths = np.asarray(counts.sum(axis=1)).ravel() / self._mean_length
        damping = self.SATURATION * (1 + self.LENGTH_MATTERS * (lengths - 1))
        counts.data /= counts.data + np.repeat(damping, counts.getnnz(axis=1))
        return counts

    def _query(self, terms: Rows, counts: Vectors) -> Vectors:
        weights = np.log((self._n_texts + 1) / (self._holding(terms) + 0.5))
        shares: Vectors = (weights / max(weights.sum(), 1e-9)).astype(np.float32)
        return shares
