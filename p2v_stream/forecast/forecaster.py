"""Each paper's citations in the 12 months after the library's present."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from p2v_stream.forecast.examples import examples_before
from p2v_stream.forecast.history import History, PaperBatch, check_history
from p2v_stream.forecast.regression import Regression
from p2v_stream.forecast.stored import present_features
from p2v_stream.storage.arrays import Rows, Weights
from p2v_stream.storage.cache import keep, recall

FILE = "influence-4.json"  # the number is the version of its layout and its features
REFIT_DAYS, REFIT_CHANGE = 30, 0.05
CHUNK = 1 << 12  # papers


class Forecaster:
    """Forecasts the papers of a library, also those that arrive after it was made.

    It is slow to make unless `cache`, a folder, holds a recent fit. It never changes, so many
    threads may ask it at once. Making it raises `TooLittleHistory` if dates span under two years.
    """

    def __init__(self, history: History, cache: Path | None) -> None:
        self.present = check_history(history)
        self._regression = _saved(cache, history) or _refitted(cache, history)
        self._features = present_features(history, cache)

    def predict(self, history: History, rows: Rows) -> Weights:
        """Shape (n_rows, 3): the expected count, and the interval's two ends."""
        parts = np.array_split(rows, len(rows) // CHUNK + 1)
        batches = (history.papers(some, history.vectors(some)) for some in parts)
        return np.concatenate(list(map(self.predict_papers, batches)))

    def predict_papers(self, papers: PaperBatch) -> Weights:
        """As `predict`, for papers that need not be in the library."""
        return self._regression.predict(self._features.transform(papers))


class _Saved(BaseModel):
    """A regression, with the library's state when it was fitted."""

    space: str
    present: int
    citations: int
    regression: Regression


def _saved(cache: Path | None, history: History) -> Regression | None:
    """The saved regression, unless time or the library has moved on since it was fitted."""
    saved = recall(cache, FILE, _Saved)
    if not saved or saved.space != history.space:
        return None
    is_recent = 0 <= history.span[1] - saved.present < REFIT_DAYS
    change = abs(history.references.total - saved.citations)
    return saved.regression if is_recent and change <= REFIT_CHANGE * saved.citations else None


def _refitted(cache: Path | None, history: History) -> Regression:
    present, citations = history.span[1], history.references.total
    fitted = Regression.fit(examples_before(history, present))
    saved = _Saved(space=history.space, present=present, citations=citations, regression=fitted)
    keep(cache, FILE, saved)
    return fitted
