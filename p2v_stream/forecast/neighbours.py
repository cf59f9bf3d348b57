"""How the recent papers nearest to a paper are doing.

Nearness is the geometric mean of two cosines: of the TF-IDF, and of the text encoder's vectors,
from which first vectors are made. Published vectors would favour neighbours by how they are cited.
The encoder has learnt from citations that no past day knew, so on a past day the TF-IDF is used
alone. The features describe only the neighbours, so weights from past days serve at present.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from p2v_stream.forecast.statistics import CitationStatistics, reliability, residuals
from p2v_stream.library.dates import YEAR
from p2v_stream.storage.arrays import Rows, Vectors, Weights, in_blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

N_NEIGHBOURS = 30
MOST_HOLDERS = 600  # commoner terms would be most of the work, and tell little
NEW_DAYS = 180
PRIOR_WEIGHT = 0.1  # of a usual paper, beside neighbours whose citations tell little yet
COMPARED_TOGETHER = 256


@dataclass(frozen=True)
class RecentPapers:
    rows: Rows
    postings: "csr_array"  # their TF-IDF, of shape (n_terms, n_rows)
    vectors: Vectors | None  # a past day has none
    figures: Vectors  # for each: its weighted residual, that weight, and how new it is

    @classmethod
    def on(
        cls, statistics: CitationStatistics, rows: Rows, terms: "csr_array", vectors: Vectors | None
    ) -> "RecentPapers":
        age, log_rate = statistics.papers["age"][rows].astype(int), statistics.papers["log rate"]
        weights = 2 ** (-age / YEAR) * reliability(age)
        residual = weights * residuals(log_rate[rows], weights, age)
        figures = np.column_stack([residual, weights, np.exp(-age / NEW_DAYS)])
        postings = terms.T.tocsr()
        n_holders = np.diff(postings.indptr)
        postings.data[np.repeat(n_holders > MOST_HOLDERS, n_holders)] = 0
        postings.eliminate_zeros()
        return cls(rows, postings, vectors, figures.astype(np.float32))

    def around(self, rows: Rows, terms: "csr_array", vectors: Vectors | None) -> Weights:
        """Shape (n_rows, 2): how much more the neighbours are cited than is usual at their age,
        and how new they are, which shows a growing subject. No paper is its own neighbour.
        """
        means, k = np.zeros((len(rows), 3)), min(N_NEIGHBOURS, len(self.rows))
        for some in in_blocks(len(rows) * (k > 0), COMPARED_TOGETHER):
            cosines = (terms[some] @ self.postings).toarray()
            if vectors is not None and self.vectors is not None and self.vectors.any():
                cosines = np.sqrt(cosines * np.maximum(vectors[some] @ self.vectors.T, 0))
            cosines[rows[some, None] == self.rows] = 0
            # All that tie for the last place count, so the order of the rows does not matter.
            least = np.partition(cosines, -k, axis=1)[:, [-k]].clip(1e-6)
            owners, nearest = np.divmod(np.flatnonzero(cosines >= least), len(self.rows))
            weights = cosines[owners, nearest] ** 3
            weights /= np.bincount(owners, weights)[owners]
            np.add.at(means, some[owners], weights[:, None] * self.figures[nearest])
        residual, weight, newness = means.T
        return np.column_stack([residual / (weight + PRIOR_WEIGHT), newness])
