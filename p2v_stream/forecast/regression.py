"""From a paper's features to its next year's citations, with an interval."""

import numpy as np
from pydantic import BaseModel

from p2v_stream.forecast.examples import Examples
from p2v_stream.forecast.features import FeatureMatrix
from p2v_stream.library.dates import YEAR
from p2v_stream.storage.arrays import Vectors, Weights

# With every coefficient at zero, a forecast is these shares of the three rates, and a little more.
SHARES, UNCITED_RATE = (0.5, 0.3, 0.1), 0.3
# The penalties are fixed, so the more examples there are, the further the fit may stray from that.
AGE_PENALTY, RATE_PENALTY, CONTENT_PENALTY = 3, 1500, 300
SHAPE = 20  # of the negative binomial: a count's variance is mean + mean ** 2 / SHAPE
MOST_DEVIATIONS, LARGEST_CORRECTION = 5, 6  # so that an outlier cannot give an absurd forecast
MOST_STEPS, MOST_HALVINGS, SMALLEST_GAIN = 20, 10, 0.1
N_AGE_INPUTS = 4
LOW, HIGH = 0.1, 0.9

Part = tuple[Weights, Weights]  # a base for each paper, and the inputs that correct it


class Regression(BaseModel):
    """A forecast is a sum of four parts, each `base * exp(inputs @ coefficients)`. Three carry on
    the paper's rates of citation, so the most cited papers are not capped by the examples. The
    fourth comes from its content, and is all that a new paper has.
    """

    means: list[float]
    deviations: list[float]
    oldest: int  # the ageing of older papers than any example is not extrapolated
    coefficients: list[float] = []
    levels: list[float] = []  # forecasts, and the quantiles of what followed them
    lows: list[float] = []
    highs: list[float] = []

    @classmethod
    def fit(cls, examples: Examples) -> "Regression":
        features = _features(examples.features).astype(float)
        deviations = features.std(axis=0)
        fitted = cls(
            means=features.mean(axis=0).tolist(),
            deviations=np.where(deviations > 1e-3, deviations, 1e9).tolist(),
            oldest=int(examples.features.ages.max()),
        )
        parts = fitted._parts(examples.features)
        penalties = [
            np.where(np.arange(inputs.shape[1]) < N_AGE_INPUTS, AGE_PENALTY, penalty)
            for (_, inputs), penalty in zip(
                parts, (RATE_PENALTY, 0, 0, CONTENT_PENALTY), strict=True
            )
        ]
        coefficients = _fisher_scoring(parts, np.concatenate(penalties), examples)
        fitted.coefficients = coefficients.tolist()
        fitted._calibrate(_values(parts, coefficients).sum(axis=0), examples.outcomes)
        return fitted

    def predict(self, papers: FeatureMatrix) -> Weights:
        """Shape (n_papers, 3): the expected count, and the interval's two ends."""
        expected = _values(self._parts(papers), np.array(self.coefficients)).sum(axis=0)
        beyond = np.maximum(expected / self.levels[-1], 1)
        low, high = (
            np.interp(expected, self.levels, ends) * beyond for ends in (self.lows, self.highs)
        )
        ends = np.floor(np.minimum(low, expected)), np.ceil(np.maximum(high, expected))
        return np.transpose([expected, *ends])

    def _parts(self, papers: FeatureMatrix) -> list[Part]:
        years = np.minimum(papers.ages, self.oldest) / YEAR
        age = np.transpose([years**0, np.exp(-4 * years), np.exp(-years), np.log1p(years)])
        standard = (_features(papers) - self.means) / self.deviations
        standard = standard.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        recent, quick, lifelong = (papers.rates * SHARES).T
        content = standard[:, papers.citations.shape[1] :]
        return [
            (recent, np.hstack([age, standard])),
            (quick, age),
            (lifelong, age),
            (np.full(len(age), UNCITED_RATE), np.hstack([age, content])),
        ]

    def _calibrate(self, expected: Weights, outcomes: Weights) -> None:
        bins = np.floor(2 * np.log2(np.clip(expected, 0.05, np.sort(expected)[-50:][0] + 0.05)))
        for members in (bins == number for number in np.unique(bins)):
            low, high = np.quantile(outcomes[members], [LOW, HIGH])
            self.levels.append(float(expected[members].mean()) + 1e-9)
            self.lows.append(float(low))
            self.highs.append(float(high))


def _features(papers: FeatureMatrix) -> Vectors:
    return np.hstack([papers.citations, papers.content, papers.neighbours])


def _values(parts: list[Part], coefficients: Weights) -> Weights:
    """Shape (n_parts, n_papers)."""
    ends = np.cumsum([inputs.shape[1] for _, inputs in parts])
    return np.array(
        [
            base * np.exp(np.clip(inputs @ own, -20, LARGEST_CORRECTION))
            for (base, inputs), own in zip(parts, np.split(coefficients, ends[:-1]), strict=True)
        ]
    )


def _fisher_scoring(parts: list[Part], penalties: Weights, examples: Examples) -> Weights:
    """The coefficients of highest penalised likelihood. A step is halved until it gains."""
    outcomes, weights = examples.outcomes, examples.weights

    def loss(coefficients: Weights) -> float:
        mean = _values(parts, coefficients).sum(axis=0)
        misfit = (outcomes + SHAPE) * np.log(mean + SHAPE) - outcomes * np.log(mean)
        return float(weights @ misfit + penalties @ coefficients**2 / 2)

    coefficients: Weights = np.zeros(len(penalties))
    for _ in range(MOST_STEPS):
        values = _values(parts, coefficients)
        mean, before = values.sum(axis=0), loss(coefficients)
        slopes = np.vstack([inputs.T * v for (_, inputs), v in zip(parts, values, strict=True)])
        weighted = slopes * (weights / (mean + mean**2 / SHAPE))
        step = np.linalg.solve(
            weighted @ slopes.T + np.diag(penalties),
            weighted @ (outcomes - mean) - penalties * coefficients,
        )
        trials = (coefficients + step / 2**halvings for halvings in range(MOST_HALVINGS))
        better = next((one for one in trials if loss(one) < before - SMALLEST_GAIN), None)
        if better is None:
            break
        coefficients = better
    return coefficients
