"""The subjects among a reader's papers, and the share of the results that each should get."""

from typing import NamedTuple

import numpy as np

from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, Vectors, unit

LEAST_COSINE = 0.2  # on average, between the papers of two groups that are of one subject
MOST_SUBJECTS, MOST_CLUSTERED = 8, 1000


class Subject(NamedTuple):
    kept: Rows
    centre: Vectors
    share: float  # they add up to 1


def subjects_of(model: Model, kept: Rows, dismissed: Rows) -> list[Subject]:
    """At least one. A subject's share grows with its kept papers, and falls with its dismissed."""
    known = kept[~model.blank(kept)]
    vectors = model.published(known)
    if len(known) < 2 or (labels := _clusters(vectors)).max() == 0:
        return [Subject(kept, unit(vectors.sum(axis=0)), 1.0)]
    centres = _centres(vectors, labels)
    n_kept = np.bincount(labels)
    nearest = (model.published(dismissed) @ centres.T).argmax(axis=1)
    shares = n_kept**2 / (n_kept + np.bincount(nearest, minlength=len(centres)))
    shares /= shares.sum()
    return [Subject(known[labels == at], centres[at], shares[at]) for at in range(len(centres))]


def _clusters(vectors: Vectors) -> Rows:
    """A label from 0 up for each, by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    sample = vectors[:: len(vectors) // (MOST_CLUSTERED + 1) + 1]
    distances = (1 - sample @ sample.T)[np.triu_indices(len(sample), 1)].clip(0)
    tree = linkage(distances, "average")
    labels: Rows = fcluster(tree, 1 - LEAST_COSINE, "distance") - 1
    if labels.max() < MOST_SUBJECTS and len(sample) == len(vectors):
        return labels
    largest = np.argsort(-np.bincount(labels), kind="stable")[:MOST_SUBJECTS]
    nearest = (vectors @ _centres(sample, labels)[largest].T).argmax(axis=1)
    return np.unique(nearest, return_inverse=True)[1].astype(np.int32)


def _centres(vectors: Vectors, labels: Rows) -> Vectors:
    return unit(np.array([vectors[labels == at].sum(axis=0) for at in range(labels.max() + 1)]))
