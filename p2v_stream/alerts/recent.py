"""The library's latest papers, from which an interest's threshold is set."""

from collections.abc import Generator

import numpy as np

from p2v_stream.alerts.features import Papers
from p2v_stream.library.dates import UNDATED, YEAR, today
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import as_rows

SAMPLED, PAPERS_PER_STEP, ROWS_PER_STEP = 5000, 256, 1 << 18
WEEK = 7


def present_of(library: Library) -> int:
    """Never after today, as it would be where a bare year counts to its end."""
    return min(library.dates.span()[1], today())


def papers_a_week(library: Library, undated: dict[int, int]) -> float:
    """By the dates of the library's last year, and by the clock for papers that have none."""
    present, dates = present_of(library), library.dates
    days = np.clip(present - dates.span()[0], WEEK, YEAR)
    by_clock = sum(undated.values()) / max(today() - min(undated, default=today()), WEEK)
    return float(WEEK * (dates.count(present - days, dates.span()[1]) / days + by_clock))


def latest_papers(model: Model, until: int = UNDATED) -> Generator[None, None, list[Papers]]:
    """The last to join, of those that are undated or of the last year. It yields between steps.

    That year ends at the library's present, or goes on to `until`.
    """
    library, rows = model.library, as_rows([])
    start, last = present_of(library) - YEAR, max(library.dates.span()[1], until)
    for end in range(len(library.ids), 0, -ROWS_PER_STEP):
        first = max(end - ROWS_PER_STEP, 0)
        days = library.dates.days.values[first:end]
        is_recent = ((days > start) & (days <= last)) | (days == UNDATED)
        found = as_rows(first + np.flatnonzero(is_recent)[::-1])
        rows = np.concatenate([rows, library.ids.having(Status.PAPER, found)])[:SAMPLED]
        if len(rows) == SAMPLED:
            break
        yield
    parts = []
    for first in range(0, len(rows), PAPERS_PER_STEP):
        some = library.ids.having(Status.PAPER, rows[first : first + PAPERS_PER_STEP])
        parts.append(Papers(model, some))
        yield
    return parts
