"""Forecasts made a year ago, with only what was known then, against what happened."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from p2v_stream.evaluation.copies import HeldOutCopy
from p2v_stream.forecast.examples import examples_before
from p2v_stream.forecast.features import CitationFeatures
from p2v_stream.forecast.history import History, check_history
from p2v_stream.forecast.regression import Regression
from p2v_stream.library.dates import YEAR, iso
from p2v_stream.model.feeding import quietly
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, Vectors, Weights

MOST_PAPERS = 50_000
MOST_FOR_NETWORK = 10_000

VectorsOf = Callable[[Rows], Vectors]


def backtest(model: Model) -> list[dict[str, Any]]:
    """A row of scores for the forecast, and one for each baseline."""
    history, shuffled = History(model), np.random.default_rng(0).permutation
    day = history.last_day_by(check_history(history, years=3) - YEAR)
    before, examples = history.last_day_by(day - YEAR), examples_before(history, day)
    rows, recent = shuffled(history.published_by(day))[:MOST_PAPERS], history.recent(day)
    once_new = shuffled(history.published(before - YEAR, before))[:MOST_FOR_NETWORK]
    vectors, encoded = _trained_alone(model, np.unique(np.concatenate([rows, recent, once_new])))

    features = CitationFeatures.fit(history, day, encoded(recent))
    papers = features.transform(history.papers(rows, encoded(rows)))
    without = replace(examples, features=examples.features.without_neighbours())
    last_year = history.counts(day - YEAR, day)[rows, None]
    network = _thesis_network(
        np.column_stack([vectors(once_new), history.counts(before - YEAR, before)[once_new]]),
        history.outcome(before, day)[once_new],
    )
    by_network = np.maximum(network.predict(np.hstack([vectors(rows), last_year])), 0)
    guesses = {
        "forecast": Regression.fit(examples).predict(papers),
        "without the vector": Regression.fit(without).predict(papers.without_neighbours()),
        "last year's count": last_year,
        "four-layer network": by_network[:, None],
    }
    truth, is_new = history.outcome(day, history.span[1])[rows], history.days[rows] > day - YEAR
    return [
        {"method": method, "after": iso(day)} | _scores(guess, truth, is_new)
        for method, guess in guesses.items()
    ]


def _trained_alone(model: Model, papers: Rows) -> tuple[VectorsOf, VectorsOf]:
    """Published and encoded vectors. The library's own know the citations to be forecast."""
    library = model.library
    references, n_rows = library.graph.live.references, len(library.ids)
    ends = papers[references.owners(papers)], references.items(papers)
    links = sparse.csr_matrix((np.ones(len(ends[0]), np.float32), ends), (n_rows, n_rows))
    copy = HeldOutCopy(library, papers, links, model.settings)
    trained, encoded = copy.train(model.settings, quietly), copy.encoded()
    return (
        lambda rows: trained[papers.searchsorted(rows)],
        lambda rows: encoded[papers.searchsorted(rows)],
    )


def _thesis_network(inputs: Weights, outcomes: Weights) -> Pipeline:
    """From a vector and a year's count, fitted on the new papers of the year before."""
    layers = MLPRegressor(hidden_layer_sizes=(64, 32), alpha=10, max_iter=100, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_pipeline(StandardScaler(), layers).fit(inputs, outcomes)


def _scores(guess: Weights, truth: Weights, is_new: np.ndarray) -> dict[str, float | None]:
    def correlation(measure: Any, a: Weights, b: Weights) -> float | None:
        varies = len(a) > 1 and np.ptp(a) and np.ptp(b)
        return round(float(measure(a, b).statistic), 4) if varies else None

    expected, has_interval = guess[:, 0], guess.shape[1] > 1
    inside = (guess[:, 1] <= truth) & (truth <= guess[:, 2]) if has_interval else None
    return {
        "pearson": correlation(stats.pearsonr, expected, truth),
        "pearson_new": correlation(stats.pearsonr, expected[is_new], truth[is_new]),
        "spearman_new": correlation(stats.spearmanr, expected[is_new], truth[is_new]),
        "total_over_true": round(float(expected.sum() / max(truth.sum(), 1)), 4),
        "inside_interval": None if inside is None else round(float(inside.mean()), 4),
    }
