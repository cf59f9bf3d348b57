"""A softmax regression over each trial's candidates."""

import numpy as np
from scipy.optimize import minimize

from benchmarks.blends.trials import K, Trial
from p2v_stream.answers.blend import Table
from p2v_stream.storage.arrays import Weights

PENALTY = 1e-4


def fit(trials: list[Trial]) -> Table:
    """The weights under which the right answers are likeliest.

    None is negative, so more evidence never counts against a paper, in any library.
    """
    trials = [trial for trial in trials if trial.is_right.any()]
    names, cases = list(trials[0].evidence.features), list(trials[0].evidence.cases)
    blocks = [np.array([t.evidence.features[n] for n in names], np.float32).T for t in trials]
    features = np.vstack([block - block.mean(axis=0) for block in blocks])  # (candidates, names)
    scales = features.std(axis=0) + 1e-6
    features /= scales
    shares = np.array([[trial.evidence.cases[case] for case in cases] for trial in trials])
    sizes = np.array(list(map(len, blocks)))
    starts = np.cumsum(sizes) - sizes
    wanted = np.concatenate([trial.is_right / trial.is_right.sum() for trial in trials])
    importance = np.sqrt([min(trial.is_right.sum(), K) for trial in trials])
    importance /= importance.sum()
    parts = np.split(features, starts[1:])

    def loss(flat: Weights) -> tuple[float, Weights]:
        weights = (shares @ flat.reshape(len(cases), -1)).astype(np.float32)
        scores = np.concatenate([part @ w for part, w in zip(parts, weights, strict=True)])
        scores -= np.repeat(np.maximum.reduceat(scores, starts), sizes)
        odds = np.exp(scores, dtype=float)
        chances = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        losses = -np.add.reduceat(wanted * np.log(chances + 1e-300), starts)
        errors = np.split((chances - wanted).astype(np.float32), starts[1:])
        slopes = np.array([error @ part for error, part in zip(errors, parts, strict=True)])
        gradient = ((shares.T * importance) @ slopes).ravel()
        return importance @ losses + PENALTY * flat @ flat, gradient + 2 * PENALTY * flat

    start = np.zeros(len(cases) * len(names))
    found = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start), tol=1e-6).x
    table = (found.reshape(len(cases), -1) / scales).round(2).tolist()
    return {
        case: dict(zip(names, row, strict=True)) for case, row in zip(cases, table, strict=True)
    }
