"""Gives each submission its reviewers, so that the sum of the affinities is greatest.

This is a transportation problem, so the linear programme's solution is whole numbers. A variable
for every pair would be too many, so it is solved by column generation: on the likeliest pairs, and
again with those that its prices show to be better, until they could add next to nothing.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array

from p2v_stream.errors import P2VError, some_of
from p2v_stream.storage.arrays import Counts, Mask, Vectors, Weights, in_blocks

SPARE_PAIRS = 8  # for each submission, beyond those that it needs
TOLERANCE = 1e-5  # by which the mean affinity may fall short of the greatest
TEMPERATURE, BALANCING_STEPS = 0.01, 100
BLOCK = 256


def assign(
    scores: Vectors, each: int, loads: Counts, submissions: Sequence[str], reviewers: Sequence[str]
) -> Mask:
    """The pairs chosen. Scores are from 0 to 1, or minus infinity for a conflict."""
    if (needed := each * len(scores)) > loads.sum():
        raise P2VError(
            f"No assignment is possible: {len(scores):,} submissions need {needed:,} reviews, and "
            f"the loads of the {len(loads):,} reviewers add up to {loads.sum():,}. "
            "Raise the load, add reviewers, or assign fewer."
        )
    allowed = np.isfinite(scores) & (loads > 0)
    if len(few := np.flatnonzero(allowed.sum(axis=1) < each)):
        raise P2VError(
            f"No assignment is possible: fewer than {each} reviewers take submissions and have no "
            f"conflict with {some_of([submissions[at] for at in few.tolist()])}."
        )
    chosen = _best_pairs(np.where(allowed, scores, -np.inf), each, loads)
    if (is_short := chosen.sum(axis=1) < each).any():
        group = _competing(is_short, allowed, chosen)
        free = allowed[group].sum(axis=0)
        raise P2VError(
            f"No assignment is possible: {some_of([submissions[at] for at in group])} need "
            f"{each * len(group):,} reviews, and the reviewers who have no conflict with them can "
            f"give {np.minimum(free, loads).sum():,} within their loads. These are "
            f"{some_of([reviewers[at] for at in np.flatnonzero(free).tolist()])}."
        )
    return chosen


def _best_pairs(scores: Vectors, each: int, loads: Counts) -> Mask:
    """As many as the loads and conflicts allow."""
    pairs, most = np.zeros(scores.shape, bool), each + SPARE_PAIRS
    worth, prices = _likely_duals(scores, each, loads)
    _add_better(pairs, scores, worth, prices, most, -np.inf)
    # A review that is left undone must in the end cost more than any chain of swaps could.
    # So high a penalty gives poor prices, and is seldom needed.
    for penalty in (1, len(scores) + 1):
        gap = np.inf
        while gap > min(TOLERANCE * each * len(scores), 0.5):
            chosen, worth, prices = _solve(scores, pairs, each, loads, penalty)
            gap = _add_better(pairs, scores, worth, prices, most, TOLERANCE / 10)
        if chosen.sum() == each * len(scores):
            break
    return chosen


def _likely_duals(scores: Vectors, each: int, loads: Counts) -> tuple[Weights, Weights]:
    """Sinkhorn's scaling, without which all submissions would start on the same few reviewers."""
    tops = scores.max(axis=1)
    kernel = np.exp(((scores - tops[:, None]) / TEMPERATURE).clip(-40))
    scales = np.ones(len(loads), np.float32)
    for _ in range(BALANCING_STEPS):
        shares = each / (kernel @ scales)
        scales = (loads / (shares @ kernel)).clip(1e-15, 1).astype(np.float32)
    return tops - TEMPERATURE * np.log(shares), -TEMPERATURE * np.log(scales)


def _add_better(
    pairs: Mask, scores: Vectors, worth: Weights, prices: Weights, most: int, least_gain: float
) -> float:
    """Adds each submission's and each reviewer's new pairs that most exceed the dual values.

    Returns the most that all new pairs could add to the sum.
    """
    random = np.random.default_rng(0)
    gains = scores - worth.astype(np.float32)[:, None]
    gains -= prices
    gains[pairs | (gains <= least_gain)] = -np.inf
    for held, table in ((pairs, gains), (pairs.T, gains.T)):
        n = min(most, table.shape[1])
        for rows in in_blocks(len(table), BLOCK):
            # Ties are broken at random, or equal submissions would all ask for the same few.
            jitter = random.random((len(rows), table.shape[1]), np.float32) * TOLERANCE
            top = rows[:, None], np.argpartition(jitter - table[rows], n - 1, axis=1)[:, :n]
            held[top] |= np.isfinite(table[top])
    return float(gains.sum(where=gains > 0))


def _solve(
    scores: Vectors, pairs: Mask, each: int, loads: Counts, penalty: float
) -> tuple[Mask, Weights, Weights]:
    """The best among these pairs, with the dual values of the submissions and of the reviewers."""
    (rows, columns), n = np.nonzero(pairs), len(scores)
    width = len(rows) + n

    def sums(groups: Counts, height: int) -> csr_array:
        return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), (height, width))

    solution = linprog(
        np.r_[-scores[rows, columns], np.full(n, penalty)],
        A_ub=sums(columns, len(loads)),
        b_ub=loads,
        A_eq=sums(np.r_[rows, np.arange(n)], n),
        b_eq=np.full(n, each),
        bounds=np.c_[np.zeros(width), np.r_[np.ones(len(rows)), np.full(n, np.inf)]],
        method="highs-ipm",
    )
    if not solution.success:
        raise P2VError(f"The solver found no assignment: {solution.message}")
    chosen = np.zeros_like(pairs)
    chosen[rows, columns] = solution.x[: len(rows)] > 0.5
    return chosen, -solution.eqlin.marginals, -solution.ineqlin.marginals


def _competing(is_short: Mask, allowed: Mask, chosen: Mask) -> Counts:
    """The submissions that lack a review, and all that hold a reviewer whom those could take."""
    group, new = is_short.copy(), is_short
    while new.any():
        wanted = (allowed[new] & ~chosen[new]).any(axis=0)
        new = chosen[:, wanted].any(axis=1) & ~group
        group |= new
    return np.flatnonzero(group)
