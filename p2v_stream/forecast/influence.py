"""The answers to `influence`: forecasts for a library's papers, and for drafts."""

from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

from p2v_stream.answers.filters import EVERY_PAPER, Filter
from p2v_stream.events.schema import Paper
from p2v_stream.forecast.forecaster import Forecaster
from p2v_stream.forecast.history import History, PaperBatch
from p2v_stream.forecast.regression import HIGH, LOW
from p2v_stream.library.dates import iso
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Weights, as_rows


class Forecast(TypedDict):
    """A paper's citations in the next 12 months.

    Attributes
    ----------
    id, title
        The paper's id, and its title if it has one.
    predicted, low, high
        The expected count, and the two ends of its interval.
    after
        The day from which the 12 months run.
    retracted
        Present, and true, for a retracted paper.
    """

    id: str
    predicted: float
    low: int
    high: int
    after: str
    title: str | None
    retracted: NotRequired[bool]


def forecaster_of(snapshot: Snapshot) -> Forecaster:
    return snapshot.fitted(_forecaster)


def forecasts(
    snapshot: Snapshot, papers: Iterable[str | int] | None, among: Filter = EVERY_PAPER
) -> list[Forecast]:
    """For those of the papers that pass the filter, in their order. `None` is every paper."""
    history, library = History(snapshot.model), snapshot.library
    asked = None if papers is None else as_rows(list(map(snapshot.row_of, papers)))
    rows = among.papers(snapshot, asked)
    named = ((library.ids.names[row], library.catalogue[row]) for row in rows.tolist())
    forecaster = forecaster_of(snapshot)
    return _records(named, forecaster.predict(history, rows), forecaster.present)


def draft_forecasts(snapshot: Snapshot, drafts: list[Paper]) -> list[Forecast]:
    """For papers outside the library, as if they were published on its present day."""
    forecaster = forecaster_of(snapshot)
    numbers = forecaster.predict_papers(
        PaperBatch.of_drafts(snapshot.model, drafts, forecaster.present)
    )
    return _records(((draft.id, dict(draft)) for draft in drafts), numbers, forecaster.present)


def forecast_note(after: str) -> str:
    """What the numbers of a forecast mean, for those who read them."""
    return (
        f"A forecast counts citations from this library's papers in the 12 months after {after}, "
        "the day that the library has reached. The range is made to hold the true count "
        f"at least {round(10 * (HIGH - LOW))} times in 10."
    )


def _forecaster(snapshot: Snapshot) -> Forecaster:
    return Forecaster(History(snapshot.model), snapshot.cache)


def _records(
    named: Iterable[tuple[str, dict[str, Any]]], numbers: Weights, present: int
) -> list[Forecast]:
    after, found = iso(present), []
    for (id, record), (mean, low, high) in zip(named, numbers.tolist(), strict=True):
        mean, title = round(mean, 3), record.get("title")
        found.append(
            Forecast(id=id, predicted=mean, low=int(low), high=int(high), after=after, title=title)
        )
        if record.get("retracted"):
            found[-1]["retracted"] = True
    return found
