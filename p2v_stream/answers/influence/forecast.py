"""Each paper's citations in the 12 months after the library's present."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from pydantic import BaseModel

from p2v_stream.answers.influence.examples import examples_before
from p2v_stream.answers.influence.features import Standing
from p2v_stream.answers.influence.history import History, Papers, check_history
from p2v_stream.answers.influence.regression import Regression
from p2v_stream.events.schema import Paper
from p2v_stream.library.arrays import Rows, Weights, as_rows
from p2v_stream.library.dates import iso
from p2v_stream.state.cache import keep, recall

if TYPE_CHECKING:
    from p2v_stream.answers.desk import Desk

FILE = "influence-2.json"  # the number is the version of its layout and its features
REFIT_DAYS, REFIT_CHANGE = 30, 0.05
CHUNK = 1 << 15


class Forecast(TypedDict):
    id: str
    predicted: float
    low: int
    high: int
    after: str  # the day from which the 12 months run
    title: str | None


class Forecaster:
    """Slow to make, and then quick to ask, also about papers that have arrived since."""

    def __init__(self, history: History, cache: Path | None) -> None:
        self.present = check_history(history)
        self._regression = _saved(cache, history) or _refitted(cache, history)
        self._standing = Standing(history, self.present)

    def predict(self, history: History, rows: Rows) -> Weights:
        """Shape (n_rows, 3): the expected count, and the interval's two ends."""
        parts = np.array_split(rows, len(rows) // CHUNK + 1)
        return np.concatenate([self.predict_papers(history.papers(some)) for some in parts])

    def predict_papers(self, papers: Papers) -> Weights:
        return self._regression.predict(self._standing.describe(papers))


def forecasts(desk: "Desk", papers: Iterable[str | int] | None) -> list[Forecast]:
    history, library = History(desk.engine), desk.library
    rows = history.rows if papers is None else as_rows(list(map(desk.row_of, papers)))
    names = [(library.ids.names[row], library.catalogue[row].get("title")) for row in rows.tolist()]
    return _records(names, desk.forecaster.predict(history, rows), desk.forecaster.present)


def draft_forecasts(desk: "Desk", drafts: list[Paper]) -> list[Forecast]:
    """For papers outside the library, as if they were published on its present day."""
    forecaster = desk.forecaster
    numbers = forecaster.predict_papers(Papers.of_drafts(desk.library, drafts, forecaster.present))
    return _records([(draft.id, draft.title) for draft in drafts], numbers, forecaster.present)


def _records(names: list[tuple[str, str | None]], numbers: Weights, present: int) -> list[Forecast]:
    after = iso(present)
    return [
        Forecast(
            id=id, predicted=round(mean, 3), low=int(low), high=int(high), after=after, title=title
        )
        for (id, title), (mean, low, high) in zip(names, numbers.tolist(), strict=True)
    ]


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
    change = abs(len(history.citations[0]) - saved.citations)
    return saved.regression if is_recent and change <= REFIT_CHANGE * saved.citations else None


def _refitted(cache: Path | None, history: History) -> Regression:
    present, citations = history.span[1], len(history.citations[0])
    fitted = Regression.fit(examples_before(history, present))
    saved = _Saved(space=history.space, present=present, citations=citations, regression=fitted)
    keep(cache, FILE, saved)
    return fitted
