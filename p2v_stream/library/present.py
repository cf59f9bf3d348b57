"""The time that a library covers. Stray dates cannot stretch it, however many papers share them."""

import numpy as np

from p2v_stream.storage.arrays import Counts, Mask, Rows

YEAR = 365
WINDOWS = (7, 30, YEAR)  # in days
FAIR_SHARE = 0.2
EARLIEST_SHARE, FEWEST_EARLIEST = 0.002, 3


def span_of(days: Rows, counts: Counts) -> tuple[int, int]:
    """The first day and the present, given how many papers each of these rising days has.

    The present is the last day up to which papers kept coming. What is dated later moves it only
    by being a history of its own, as when a library goes on more slowly or in bare years.
    """
    first, present = _steady_span(days, counts)
    later = days > present
    if counts[later].sum() >= FAIR_SHARE * counts.sum():
        start, end = span_of(days[later], counts[later])
        present = end if end - start >= 2 * YEAR else present
    return first, present


def _steady_span(days: Rows, counts: Counts) -> tuple[int, int]:
    # No date weighs more than an ordinary one. So a bare year is one day in a library of days.
    weights = np.minimum(counts, _quantile(counts, counts, 0.25))
    before = np.concatenate([[0], np.cumsum(weights)])
    sums = [before[1:] - before[days.searchsorted(days - n, side="right")] for n in WINDOWS]
    fair = FAIR_SHARE * sums[-1].max() / YEAR
    is_busy = np.all([held >= fair * n for held, n in zip(sums, WINDOWS, strict=True)], axis=0)
    is_close = _are_close(days, weights)
    is_reached = is_busy & np.append(False, is_close)
    present = int(days[is_reached if is_reached.any() else is_busy | (days == days[0])][-1])
    is_begun = before[1:] >= max(EARLIEST_SHARE * before[-1], FEWEST_EARLIEST)
    return int(days[is_begun & np.append(is_close, False)].min(initial=present)), present


def _are_close(days: Rows, weights: Counts) -> Mask:
    """Whether each date is followed by the next about as soon as the library's dates are."""
    gaps = np.diff(days)
    usual = _quantile(gaps, np.minimum(weights[1:], weights[:-1]), 0.75) if len(gaps) else 0
    return gaps <= 1.5 * usual


def _quantile(values: Counts | Rows, weights: Counts, share: float) -> int:
    order = np.argsort(values)
    up_to = np.cumsum(weights[order])
    return int(values[order[up_to.searchsorted(share * up_to[-1])]])
