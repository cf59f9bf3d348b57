"""The kernels' updates in plain numpy. Tests hold every native path to it."""

import numpy as np

from p2v_stream.model.kernel.bags import Bags, Targets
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


def softmax_update(
    queries: Bags, keys: Bags, targets: Targets | None, bias: Vectors, scale: float
) -> float:
    """One step up the log chance that each query picks its targets. Returns the loss before it."""
    (q, q_lengths), (k, k_lengths) = _directions(queries), _directions(keys)
    odds = np.exp(scale * q @ k.T + bias)  # (n_queries, n_keys)
    chances = odds / odds.sum(axis=1, keepdims=True)
    if targets is None:
        wanted = np.eye(len(q))
        errors = 2 * wanted - chances - odds / odds.sum(axis=0)
    else:
        wanted = np.zeros_like(odds)
        np.add.at(wanted, (targets.queries, targets.keys), targets.shares)
        errors = wanted - chances
    for bags, own, lengths, pulls in (
        (queries, q, q_lengths, errors @ k),
        (keys, k, k_lengths, errors.T @ q),
    ):
        for bag in range(len(bags)):
            length = lengths[bag] if lengths[bag] > bags.shortest else 1
            turn = (pulls[bag] - (pulls[bag] @ own[bag]) * own[bag]) / length
            for at in range(*bags.starts[bag : bag + 2]):
                bags.table.padded[bags.rows[at]] += bags.rates[at] * turn
    return float(-(wanted * np.log(chances)).sum())


def _directions(bags: Bags) -> tuple[Vectors, Vectors]:
    items = bags.weights[:, None] * bags.table.padded[bags.rows]
    sums = np.array([some.sum(axis=0) for some in np.split(items, bags.starts[1:-1])])
    sums[:, : len(bags.centre)] -= bags.centre
    lengths = np.linalg.norm(sums, axis=1)
    return sums / np.maximum(lengths, bags.shortest)[:, None], lengths
