"""Forecasts made a year ago, with only what was known then, against what happened."""

import warnings
from typing import Any

import numpy as np
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from p2v_stream.forecast.examples import examples_before
from p2v_stream.forecast.features import CitationFeatures
from p2v_stream.forecast.history import History, check_history
from p2v_stream.forecast.regression import Regression
from p2v_stream.forecast.text import BigramTfIdf
from p2v_stream.library.dates import YEAR, iso
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, Vectors, Weights

MOST_PAPERS = 100_000
MOST_FOR_NETWORK = 10_000
DIMENSION = 100


def backtest(model: Model) -> list[dict[str, Any]]:
    """A row of scores for the forecast, and one for each baseline."""
    history = History(model)
    day = history.last_day_by(check_history(history, years=3) - YEAR)
    rows = np.random.default_rng(0).permutation(history.published_by(day))[:MOST_PAPERS]
    guesses = {
        "forecast": _forecast(history, day, rows),
        "without the vector": _forecast(history.without_text(), day, rows),
        "last year's count": history.counts(day - YEAR, day)[rows, None],
        "four-layer network": _thesis_network(history, day, rows)[:, None],
    }
    truth, is_new = history.outcome(day, history.span[1])[rows], history.days[rows] > day - YEAR
    return [
        {"method": method, "after": iso(day)} | _scores(guess, truth, is_new)
        for method, guess in guesses.items()
    ]


def _forecast(history: History, day: int, rows: Rows) -> Weights:
    papers = CitationFeatures.fit(history, day).transform(history.papers(rows))
    return Regression.fit(examples_before(history, day)).predict(papers)


def _thesis_network(history: History, day: int, rows: Rows) -> Weights:
    """From a vector and this year's count, fitted on the new papers of the year before. Trained
    vectors know of later citations, so a truncated SVD of the text stands in for them.
    """
    before = history.last_day_by(day - YEAR)
    new = history.published(before - YEAR, before)
    new = np.random.default_rng(0).permutation(new)[:MOST_FOR_NETWORK]
    tfidf = BigramTfIdf.fit(history.tokens.take(new))
    known = tfidf.vectors(history.tokens.take(new))
    axes = np.zeros((0, known.shape[1]))
    if known.shape[1]:
        axes = randomized_svd(known, DIMENSION, random_state=0)[2]

    def inputs(rows: Rows, day: int) -> Vectors:
        vectors = tfidf.vectors(history.tokens.take(rows)) @ axes.T
        return np.column_stack([vectors, history.counts(day - YEAR, day)[rows]])

    layers = MLPRegressor(hidden_layer_sizes=(64, 32), alpha=10, max_iter=100, random_state=0)
    network = make_pipeline(StandardScaler(), layers)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(inputs(new, before), history.outcome(before, day)[new])
    guesses: Weights = np.maximum(network.predict(inputs(rows, day)), 0)
    return guesses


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
