"""From features to expected citations, with an interval."""

import warnings
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from p2v_stream.answers.influence.features import Described, Standing
from p2v_stream.answers.influence.history import History
from p2v_stream.errors import P2VError
from p2v_stream.library.arrays import Vectors, Weights
from p2v_stream.library.dates import UNDATED, YEAR, iso

PAST_DAYS, DAYS_APART = 8, 122
HALF_LIFE = 2 * YEAR  # of an example's weight
MOST_EXAMPLES = 40_000
NETWORKS, HIDDEN, EPOCHS = 3, 32, 12
PRIOR_RATE = 0.5
LOW, HIGH = 0.1, 0.9
LARGEST_CORRECTION = 5  # in logarithms, so that a freak record cannot give an absurd forecast


class TooLittleHistory(P2VError):
    """The library cannot support a forecast."""


@dataclass(frozen=True)
class Examples:
    papers: Described
    outcomes: Weights
    weights: Weights


def check_history(history: History, years: int = 2) -> int:
    """Returns the present."""
    first, present = history.span
    if present - first < years * YEAR:
        has = "no dates" if present == UNDATED else f"papers from {iso(first)} to {iso(present)}"
        raise TooLittleHistory(f"This needs {years} years of dated history; the library has {has}.")
    return present


def examples_before(history: History, present: int) -> Examples:
    """Papers on past days whose next 12 months had ended by `present`. Later days count more."""
    latest = present - YEAR
    wanted = range(
        latest, max(history.span[0] + YEAR - 1, latest - PAST_DAYS * DAYS_APART), -DAYS_APART
    )
    days = sorted({history.last_day_by(day) for day in (latest, *wanted)})
    random, parts = np.random.default_rng(0), []
    for day in days:
        rows, outcomes = (
            history.published_by(day),
            history.outcome(day, present),
        )
        # Young and much-cited papers are few, and matter most.
        interest = (
            1 + history.counts(day - YEAR, day)[rows] ** 0.5 + 4 * (history.days[rows] > day - YEAR)
        )
        chances = np.minimum(interest * MOST_EXAMPLES / len(days) / interest.sum(), 1)
        chosen = random.random(len(rows)) < chances
        papers = Standing(history, day).describe(history.papers(rows[chosen], day))
        recency = 2 ** ((day - latest) / HALF_LIFE)
        parts.append((*papers, outcomes[rows[chosen]], recency / chances[chosen] ** 0.5))
    *described, outcomes, weights = map(np.concatenate, zip(*parts, strict=True))
    examples = Examples(Described(*described), outcomes, weights)
    if not examples.outcomes.any():
        raise TooLittleHistory("No dated paper of the library cites one that is a year older.")
    return examples


def _steadiness(papers: Described) -> Weights:
    """How far a forecast leans on the present rate alone. No example is as old as the oldest
    papers are now, and few are as much cited, so the networks are least sure of those.
    """
    shares: Weights = 0.6 * (1 - np.exp(-papers.ages / 1000)) * papers.rates / (papers.rates + 5)
    return shares


class Network(BaseModel):
    weights: list[list[list[float]]]
    biases: list[list[float]]


class Regression(BaseModel):
    """Small Poisson networks correct a paper's present rate, so the most cited papers are not
    capped by the examples. Plain numbers are all that is kept of scikit-learn's models.
    """

    means: list[float]
    deviations: list[float]
    networks: list[Network]
    upkeep: float  # next year's citations over the present rate, across the library
    levels: list[float] = []  # forecasts, and the quantiles of what followed them
    lows: list[float] = []
    highs: list[float] = []

    @classmethod
    def fit(cls, examples: Examples) -> "Regression":
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        means, deviations = (
            examples.papers.features.mean(axis=0),
            examples.papers.features.std(axis=0),
        )
        cited = examples.weights @ examples.outcomes
        fitted = cls(
            means=means.tolist(),
            deviations=np.where(deviations > 1e-3, deviations, 1e9).tolist(),
            networks=[],
            upkeep=cited / (examples.weights @ examples.papers.rates + 1e-9),
        )
        # A Poisson fit to outcome / base, weighted by base, has the base as its offset.
        base, inputs = (
            examples.papers.rates + PRIOR_RATE,
            fitted._standard(examples.papers.features),
        )
        weights, size = examples.weights * base, min(512, len(base))
        for seed in range(NETWORKS):
            network = MLPRegressor(
                loss="poisson",
                hidden_layer_sizes=(HIDDEN,),
                alpha=8 * size / len(base),
                batch_size=size,
                learning_rate_init=0.004,
                max_iter=max(EPOCHS, 400 * size // len(base)),
                random_state=seed,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                network.fit(
                    inputs, examples.outcomes / base, (weights / weights.mean()).astype(np.float32)
                )
            # The last steps of the descent leave the total a little off.
            total = weights @ network.predict(inputs)
            network.intercepts_[-1] += np.log(cited / total)
            layers = [
                [array.tolist() for array in part] for part in (network.coefs_, network.intercepts_)
            ]
            fitted.networks.append(Network(weights=layers[0], biases=layers[1]))
        fitted._calibrate(examples)
        return fitted

    def predict(self, papers: Described) -> Weights:
        """Shape (n_papers, 3): the expected count, and the interval's two ends."""
        expected = self._expected(papers)
        beyond = np.maximum(expected / self.levels[-1], 1)
        low, high = (
            np.interp(expected, self.levels, ends) * beyond for ends in (self.lows, self.highs)
        )
        ends = np.floor(np.minimum(low, expected)), np.ceil(np.maximum(high, expected))
        return np.transpose([expected, *ends])

    def _standard(self, features: Vectors) -> Vectors:
        return ((features - self.means) / self.deviations).astype(np.float32)

    def _expected(self, papers: Described) -> Weights:
        inputs, corrections = self._standard(papers.features), []
        for network in self.networks:
            values: Weights = inputs
            for layer, (weights, biases) in enumerate(
                zip(network.weights, network.biases, strict=True)
            ):
                values = (np.maximum(values, 0) if layer else values) @ weights + biases
            corrections.append(np.minimum(values[:, 0], LARGEST_CORRECTION))
        corrected, steady = (
            (papers.rates + PRIOR_RATE) * np.exp(corrections).mean(axis=0),
            _steadiness(papers),
        )
        expected: Weights = (1 - steady) * corrected + steady * self.upkeep * papers.rates
        return expected

    def _calibrate(self, examples: Examples) -> None:
        expected = self._expected(examples.papers)
        bins = np.floor(2 * np.log2(np.clip(expected, 0.05, np.sort(expected)[-50:][0] + 0.05)))
        for members in (bins == number for number in np.unique(bins)):
            low, high = np.quantile(examples.outcomes[members], [LOW, HIGH])
            self.levels.append(float(expected[members].mean()) + 1e-9)
            self.lows.append(float(low))
            self.highs.append(float(high))
