"""Papers as they stood on past days, with the citations that followed."""

from dataclasses import dataclass

import numpy as np

from p2v_stream.forecast.features import CitationFeatures, Described
from p2v_stream.forecast.history import History, TooLittleHistory
from p2v_stream.library.dates import YEAR
from p2v_stream.storage.arrays import Weights

DAYS_APART, FEWEST_DAYS, MOST_DAYS = 122, 8, 24
HALF_LIFE = 2 * YEAR  # of an example's weight
MOST_EXAMPLES = 40_000
# Drafts often lack fields that the library's papers have, so new papers also stand without them.
WITHHELD_WEIGHT = 0.1


@dataclass(frozen=True)
class Examples:
    papers: Described
    outcomes: Weights
    weights: Weights


def examples_before(history: History, present: int) -> Examples:
    """Papers on past days whose next 12 months had ended by `present`. Later days count more."""
    latest, days = present - YEAR, _past_days(history, present)
    random, parts = np.random.default_rng(0), []
    for day in days:
        rows, outcomes = history.published_by(day), history.outcome(day, present)
        ages, standing = day - history.days[rows], CitationFeatures(history, day)
        # Young and much-cited papers are few, and matter most.
        interest = 1 + history.counts(day - YEAR, day)[rows] ** 0.5 + 4 * (ages < YEAR)
        chances = np.minimum(interest * MOST_EXAMPLES / len(days) / interest.sum(), 1)
        is_chosen = random.random(len(rows)) < chances
        weights = 2 ** ((day - latest) / HALF_LIFE) / chances**0.5
        papers = standing.describe(history.papers(rows[is_chosen]))
        parts.append((*papers, outcomes[rows[is_chosen]], weights[is_chosen]))
        is_new = is_chosen & (ages < DAYS_APART)
        new = history.papers(rows[is_new]).without_references()
        for bare in (new, new.without_authors(), new.without_abstracts()):
            papers = standing.describe(bare)
            parts.append((*papers, outcomes[new.rows], WITHHELD_WEIGHT * weights[is_new]))
    *described, outcomes, weights = map(np.concatenate, zip(*parts, strict=True))
    if not outcomes.any():
        raise TooLittleHistory("No dated paper of the library cites one that is a year older.")
    return Examples(Described(*described), outcomes, weights)


def _past_days(history: History, present: int) -> list[int]:
    """A small library has few examples on each day, and so looks further back."""
    latest = present - YEAR
    count = np.clip(2 * MOST_EXAMPLES // len(history.published_by(present)), FEWEST_DAYS, MOST_DAYS)
    wanted = range(latest, history.span[0] + YEAR - 1, -DAYS_APART)[:count]
    return sorted({history.last_day_by(day) for day in (latest, *wanted)})
