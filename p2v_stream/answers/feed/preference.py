"""A linear model of what a reader keeps, over papers' vectors and TF-IDF.

It is a ridge regression to +1 for kept papers and -1 for dismissed ones, in which both sides weigh
the same. A sample of the library joins the dismissed, so that a first dismissal is not taken for
all that the reader dislikes.
"""

from typing import NamedTuple

import numpy as np

from p2v_stream.indexes.word_weights import Words
from p2v_stream.library.ids import Status
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, Vectors, Weights, as_rows

PENALTY = 2  # where each kept paper weighs 1
SAMPLED, SAMPLE_WEIGHT = 128, 3  # the whole sample counts as so many dismissed papers


class Preference(NamedTuple):
    vector: Vectors
    hashes: Rows  # of words, in order
    weights: Vectors

    @classmethod
    def learnt(cls, model: Model, kept: Rows, dismissed: Rows) -> "Preference":
        from scipy.sparse import hstack  # slow to import
        from scipy.sparse.linalg import lsqr

        ids = model.library.ids
        spaced = as_rows(np.linspace(0, len(ids) - 1, SAMPLED * len(ids) // ids.n_papers))
        sample = np.setdiff1d(ids.having(Status.PAPER, spaced), np.r_[kept, dismissed])
        against = np.r_[np.ones(len(dismissed)), np.ones(len(sample)) * SAMPLE_WEIGHT / SAMPLED]
        scales = np.sqrt(np.r_[np.ones(len(kept)), against * len(kept) / against.sum()])
        targets = np.r_[np.ones(len(kept)), -np.ones(len(against))]

        rows = as_rows(np.r_[kept, dismissed, sample])
        words = Words.of_papers(model.library.corpus, rows)
        hashes = np.unique(words.hashes)
        vectors = model.published(rows) * ~model.blank(rows)[:, None]
        features = hstack([words.matrix(len(rows), hashes), vectors, np.ones((len(rows), 1))])
        weighted = features.multiply(scales[:, None]).tocsr()
        fitted = lsqr(weighted, scales * targets, damp=PENALTY**0.5)[0].astype(np.float32)
        return cls(fitted[len(hashes) : -1], hashes, fitted[: len(hashes)])

    def scores(self, model: Model, rows: Rows) -> Weights:
        words = Words.of_papers(model.library.corpus, rows).matrix(len(rows), self.hashes)
        scores: Weights = model.published(rows) @ self.vector + words @ self.weights
        return scores
