"""The part of a search that goes by the query's vector."""

import numpy as np

from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, best

MEANING_MATTERS = 0.3
MATCHES_COMPARED = 1000
LEAST_COSINE = 0.5  # as a share of the nearest paper's


def near_in_meaning(snapshot: Snapshot, vector: Vectors, k: int, allowed: Mask | None) -> Rows:
    """A filter that leaves out the subject's papers does not bring in another subject's."""
    rows = snapshot.nearest.search(vector, k, allowed)
    nearest = rows[:1] if allowed is None else snapshot.nearest.search(vector, 1)
    highest = (snapshot.model.published(nearest) @ vector).max(initial=0)
    is_near: Mask = snapshot.model.published(rows) @ vector > LEAST_COSINE * highest
    return rows[is_near]


def joined(
    snapshot: Snapshot, vector: Vectors, matches: Rows, scores: Weights, near: Rows
) -> tuple[Rows, Weights]:
    """One ranking of the papers that match the words, and of others that are near the vector.

    A match's score is cubed. So a close match of a title leads, and weak ones go by their meaning.
    """
    added = np.setdiff1d(near, matches)
    rows, joint = np.r_[matches, added], np.r_[scores**3, np.zeros(len(added))]
    places = np.union1d(best(scores, MATCHES_COMPARED), np.flatnonzero(np.isin(rows, near)))
    model, compared = snapshot.model, rows[places]
    cosines = (model.published(compared) @ vector).clip(0)
    joint[places] += MEANING_MATTERS * cosines * model.boosts(compared)
    return rows, joint
