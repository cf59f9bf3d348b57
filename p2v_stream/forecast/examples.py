"""Training examples: papers' features on past days, with the citations that followed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from p2v_stream.forecast.features import CitationFeatures, FeatureMatrix
from p2v_stream.forecast.history import History, TooLittleHistory
from p2v_stream.library.dates import YEAR
from p2v_stream.storage.arrays import Rows, Weights

DAYS_APART, FEWEST_DAYS, MOST_DAYS = 122, 8, 24
HALF_LIFE = 2 * YEAR  # of an example's weight
MOST_EXAMPLES = 40_000
# Drafts often lack fields that other papers have, so new papers are also shown without them.
WITHHELD_WEIGHT = 0.1


@dataclass(frozen=True)
class Examples:
    features: FeatureMatrix
    outcomes: Weights
    weights: Weights


def examples_before(history: History, present: int) -> Examples:
    """Papers on past days whose next 12 months had ended by `present`. Later days count more."""
    days = _past_days(history, present)
    n_wanted = MOST_EXAMPLES / len(days)
    parts = [
        (*part.features, part.outcomes, part.weights)
        for day in days
        for part in _examples_on(history, day, present, n_wanted)
    ]
    *features, outcomes, weights = map(np.concatenate, zip(*parts, strict=True))
    if not outcomes.any():
        raise TooLittleHistory(
            "The library has too few recent citations to learn a forecast from. "
            "Add more papers of its last years, with their dates and references."
        )
    return Examples(FeatureMatrix(*features), outcomes, weights)


def _examples_on(history: History, day: int, present: int, n_wanted: float) -> Iterator[Examples]:
    rows, probabilities = _sample(history, day, n_wanted)
    outcomes = history.outcome(day, present)[rows]
    weights = 2 ** ((day - present + YEAR) / HALF_LIFE) / probabilities**0.5
    features = CitationFeatures.fit(history, day)
    yield Examples(features.transform(history.papers(rows)), outcomes, weights)
    is_new = day - history.days[rows] < DAYS_APART
    new = history.papers(rows[is_new]).without_references()
    for bare in (new, new.without_authors(), new.without_abstracts()):
        yield Examples(
            features.transform(bare), outcomes[is_new], WITHHELD_WEIGHT * weights[is_new]
        )


def _sample(history: History, day: int, n_wanted: float) -> tuple[Rows, Weights]:
    """Some of the papers published by `day`, and the probability with which each was drawn."""
    rows = history.published(history.span[0] - YEAR, day)
    # Young and much-cited papers are few, and matter most.
    probabilities = 1 + history.counts(day - YEAR, day)[rows] ** 0.5
    probabilities[history.days[rows] > day - YEAR] += 4
    probabilities *= n_wanted / max(probabilities.sum(), 1)
    # Each row has its own number, so that one more paper does not redraw the others.
    is_drawn = np.random.default_rng(day).random(history.n_rows)[rows] < probabilities
    return rows[is_drawn], np.minimum(probabilities[is_drawn], 1)


def _past_days(history: History, present: int) -> list[int]:
    """A small library has few examples on each day, and so looks further back."""
    latest = present - YEAR
    n_papers = len(history.published(history.span[0] - YEAR, present))
    count = np.clip(2 * MOST_EXAMPLES // max(n_papers, 1), FEWEST_DAYS, MOST_DAYS)
    wanted = range(latest, history.span[0] + YEAR - 1, -DAYS_APART)[:count]
    return sorted({history.last_day_by(day) for day in (latest, *wanted)})
