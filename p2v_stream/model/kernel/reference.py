"""The kernel's update in plain numpy. Tests hold every native path to it."""

import numpy as np

from p2v_stream.model.tables import Table
from p2v_stream.storage.arrays import Vectors

Run = tuple[int, list[int]]


# Only rows that overshoot reach such a score, and a gradient would swing them ever wider.
LARGEST_SCORE = 20


def error(label: int, scores: Vectors) -> Vectors:
    sigmoid = (1 + np.tanh(scores / 2)) / 2
    return np.where(np.abs(scores) < LARGEST_SCORE, label - sigmoid, 0)


def update(
    inputs: Table, outputs: Table, runs: list[Run], negatives: list[int], rate: float, frozen: bool
) -> None:
    """One step for a group of runs, each an input row with its positive output rows.

    Every pair of the group has the same negatives.
    """

    def move(table: Table, row: int, touches: int, gradient: Vectors) -> None:
        if not (frozen and table is outputs):
            own = rate * (1 - table.held[row] if table is inputs and len(table.held) else 1)
            table.vectors[row] *= max(0.0, 1 - own * touches * float(table.decay[row]))
            table.vectors[row] += own * gradient

    v, u = inputs.vectors[[row for row, _ in runs]], outputs.vectors
    lengths = np.array([len(positives) for _, positives in runs], np.float32)
    pairs = [(run, row) for run, (_, positives) in enumerate(runs) for row in positives]
    g_negative = lengths[:, None] * error(0, v @ u[negatives].T)  # (n_runs, n_negatives)
    g_positive = [error(1, v[run] @ u[row]) for run, row in pairs]

    pull = g_negative @ u[negatives]  # (n_runs, dimension)
    for row, push in zip(negatives, g_negative.T @ v, strict=True):
        move(outputs, row, len(pairs), push)
    for (run, row), g in zip(pairs, g_positive, strict=True):
        pull[run] += g * u[row]
        move(outputs, row, 1, g * v[run])
    for (row, positives), gradient in zip(runs, pull, strict=True):
        move(inputs, row, len(positives), gradient)
