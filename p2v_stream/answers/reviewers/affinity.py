"""How well each reviewer's papers cover a submission.

It is a weighted mean of three cosines: of the submission's vector with the mean of the reviewer's
and with the nearest of them, and of its TF-IDF with the mean of theirs. `benchmarks/reviewers.py`
scores each.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array

from p2v_stream.answers.reviewers.submissions import Submission
from p2v_stream.indexes.terms import occurrences
from p2v_stream.library.term_statistics import idf
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, best, unit

TEXT_WEIGHT = 3  # the cosines of TF-IDF spread far less than those of vectors
PRIOR_PAPERS = 0.5  # of no likeness: one close paper shows less than several
COSINES_AT_ONCE = 1 << 23


class Affinity:
    """Of reviewers who have these papers, at least one each."""

    def __init__(self, snapshot: Snapshot, profiles: Sequence[Rows]) -> None:
        self._snapshot, self._papers = snapshot, np.concatenate(profiles)
        self._starts = np.r_[0, np.cumsum([*map(len, profiles)])]
        papers, self._places = np.unique(self._papers, return_inverse=True)
        holds = csr_array((np.ones(len(self._places), np.float32), self._places, self._starts))
        self._vectors = snapshot.model.published(papers)
        self._means = unit(holds @ self._vectors)
        words = self._tfidf(len(papers), *occurrences(snapshot.corpus, papers))
        self._words = _unit(holds @ words).T.tocsr()
        sizes = np.diff(self._starts).astype(np.float32)
        self._trust = sizes / (sizes + PRIOR_PAPERS)
        self.block = max(COSINES_AT_ONCE // len(self._papers), 1)  # submissions to ask at once

    def cosines(self, submissions: Sequence[Submission]) -> tuple[Vectors, Vectors, Vectors]:
        """The mean's, the nearest paper's and the text's. Each is submissions by reviewers."""
        vectors, tokens = np.array([s.vector for s in submissions]), [s.tokens for s in submissions]
        each = (vectors @ self._vectors.T).take(self._places, axis=1)
        owners = as_rows(np.repeat(np.arange(len(tokens)), [*map(len, tokens)]))
        text = self._tfidf(len(tokens), owners, np.concatenate(tokens)) @ self._words
        nearest = np.maximum.reduceat(each, self._starts[:-1], axis=1)
        return vectors @ self._means.T, nearest, text.toarray()

    def scores(self, submissions: Sequence[Submission]) -> Vectors:
        """Above 0, which OpenReview's matcher takes for a pair that it may not assign."""
        mean, nearest, text = self.cosines(submissions)
        likeness = self._trust * (mean + nearest + TEXT_WEIGHT * text)
        scores: Vectors = (2 + likeness) / (4 + TEXT_WEIGHT)
        return scores

    def nearest(self, submission: Submission, reviewer: int, k: int) -> Rows:
        own = slice(self._starts[reviewer], self._starts[reviewer + 1])
        cosines = self._vectors[self._places[own]] @ submission.vector
        return as_rows(self._papers[own][best(cosines, k)])

    def _tfidf(self, n_texts: int, owners: Rows, tokens: Rows) -> csr_array:
        counts, is_known = self._snapshot.corpus.counts.values, tokens >= 0
        cells = np.ones(is_known.sum(), np.float32), (owners[is_known], tokens[is_known])
        table = csr_array(cells, shape=(n_texts, len(counts) + 1))
        weights = idf(counts[table.indices], self._snapshot.ids.n_papers)
        table.data = (1 + np.log(table.data)) * weights
        return _unit(table)


def _unit(table: csr_array) -> csr_array:
    lengths = np.sqrt(table.power(2).sum(axis=1)).clip(1e-12)
    return csr_array(diags_array(1 / lengths) @ table)
