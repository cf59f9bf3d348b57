"""Turns one model's space onto another's. No dot product changes, so nothing learnt is lost."""

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Vectors, as_rows

ROWS_SAMPLED = 50_000


def rotation(model: Model, onto: Model) -> Vectors:
    """Orthogonal Procrustes, on the published vectors of a sample of the papers that both have."""
    ids, rng = model.library.ids, np.random.default_rng(0)
    sample = as_rows(rng.choice(len(ids), min(len(ids), ROWS_SAMPLED), replace=False))
    rows = ids.having(Status.PAPER, sample).tolist()
    found = {row: onto.library.ids.find_paper(ids.names[row]) for row in rows}
    shared = {row: other for row, other in found.items() if other is not None}
    ours, theirs = model.trained(as_rows([*shared])), onto.published(as_rows([*shared.values()]))
    # A little of the identity leaves alone the directions that few papers do not span.
    left, _, right = np.linalg.svd(ours.T @ theirs + 1e-3 * np.eye(ours.shape[1]))
    matrix: Vectors = (left @ right).astype(np.float32)
    return matrix
