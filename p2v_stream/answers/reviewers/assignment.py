"""Gives each submission its reviewers, so that the sum of the affinities is greatest.

This is a transportation problem, so the linear programme's solution is whole numbers. A variable
for every pair would be too many, so it is solved by column generation: on the likeliest pairs, and
again with those that its prices show to be better, until there are none.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array

from p2v_stream.errors import P2VError, some_of
from p2v_stream.storage.arrays import Counts, Mask, Vectors, Weights, in_blocks

SPARE_PAIRS = 8  # for each submission, beyond those that it needs
SMALLEST_GAIN = 1e-5
TEMPERATURE, BALANCING_STEPS = 0.02, 100  # the first is a share of the scores' range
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
            f"conflict with {some_of([submissions[at] for at in few])}."
        )
    pairs = np.zeros_like(allowed)
    worth, prices = np.full(len(scores), -np.inf), _likely_prices(scores, allowed, each, loads)
    while _add_better(pairs, allowed, scores, worth, prices, each + SPARE_PAIRS):
        chosen, worth, prices = _solve(scores, pairs, each, loads)
    if (is_short := chosen.sum(axis=1) < each).any():
        group = _competing(is_short, allowed, chosen)
        free = allowed[group].sum(axis=0)
        raise P2VError(
            f"No assignment is possible: {some_of([submissions[at] for at in group])} need "
            f"{each * len(group):,} reviews, and the reviewers who have no conflict with them can "
            f"give {np.minimum(free, loads).sum():,} within their loads. These are "
            f"{some_of([reviewers[at] for at in np.flatnonzero(free)])}."
        )
    return chosen


def _likely_prices(scores: Vectors, allowed: Mask, each: int, loads: Counts) -> Weights:
    """Sinkhorn's scaling, without which all submissions would start on the same few reviewers."""
    top, bottom = (f(scores, where=allowed, initial=i) for f, i in ((np.max, 0), (np.min, 1)))
    temperature = np.float32(TEMPERATURE * max(top - bottom, SMALLEST_GAIN))
    kernel = np.where(allowed, scores, -np.inf)
    kernel -= kernel.max(axis=1, keepdims=True)
    np.exp(np.divide(kernel, temperature, out=kernel), out=kernel)
    scales = np.ones(len(loads), np.float32)
    for _ in range(BALANCING_STEPS):
        demand = (each / (kernel @ scales)) @ kernel
        scales = (loads / demand.clip(1e-20)).clip(1e-20, 1).astype(np.float32)
    prices: Weights = -temperature * np.log(scales)
    return prices


def _add_better(
    pairs: Mask, allowed: Mask, scores: Vectors, worth: Weights, prices: Weights, most: int
) -> bool:
    """Adds each submission's best new pairs whose score is above its worth and their price."""
    before, most = np.count_nonzero(pairs), min(most, len(prices))
    for rows in in_blocks(len(scores), BLOCK):
        net = np.where(allowed[rows] & ~pairs[rows], scores[rows] - prices, -np.inf)
        # Ties are broken differently in each row, or equal submissions would ask for the same few.
        jitter = np.random.default_rng(rows[0]).random(net.shape, np.float32) * SMALLEST_GAIN
        top = np.argpartition(jitter - net, most - 1, axis=1)[:, :most]
        gains = np.take_along_axis(net, top, axis=1) > worth[rows, None] + SMALLEST_GAIN
        pairs[rows[:, None], top] |= gains
    return bool(np.count_nonzero(pairs) > before)


def _solve(scores: Vectors, pairs: Mask, each: int, loads: Counts) -> tuple[Mask, Weights, Weights]:
    """The best among these pairs, with the dual values of the submissions and of the reviewers."""
    (rows, columns), n = np.nonzero(pairs), len(scores)
    width = len(rows) + n

    def sums(groups: Counts, height: int) -> csr_array:
        return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))), (height, width))

    # A review that is left undone costs more than any chain of swaps could.
    solution = linprog(
        np.r_[-scores[rows, columns], np.full(n, n + 1.0)],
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
