"""When each paper was published, and the library's own present. Days are proleptic ordinals."""

import calendar
import datetime
from collections import defaultdict
from functools import lru_cache
from threading import Lock

import numpy as np

from p2v_stream.library.present import YEAR as YEAR
from p2v_stream.library.present import span_of
from p2v_stream.storage.arrays import Counts
from p2v_stream.storage.store import Store

UNDATED = 0


@lru_cache(maxsize=1 << 12)
def last_day(published: str | None) -> int:
    """A bare year or month counts to its end."""
    if not published:
        return UNDATED
    year, month, day = [*map(int, published.split("-")), 0, 0][:3]
    month = month or 12
    return datetime.date(year, month, day or calendar.monthrange(year, month)[1]).toordinal()


def iso(day: int) -> str:
    return datetime.date.fromordinal(day).isoformat()


def today() -> int:
    return datetime.date.today().toordinal()


class Dates:
    def __init__(self, store: Store) -> None:
        self.days = store.array("days", np.int32)
        saved = store.facts("dates", self._facts)  # how many papers each distinct day has
        self._distinct = np.array(saved.get("days", []), np.int32)
        self._counts: Counts = np.array(saved.get("counts", []), np.int64)
        self._untallied: defaultdict[int, int] = defaultdict(int)  # papers gained, by day
        self._span: tuple[int, int] | None = None
        self._lock = Lock()  # readers ask for the span side by side

    def write(self, paper: int, published: str | None) -> None:
        before, day = self.days.values.item(paper), last_day(published)
        if day != before:
            self.days.values[paper], self._span = day, None
            self._untallied[before] -= 1
            self._untallied[day] += 1

    def add(self, papers: list[int], days: list[int]) -> None:
        """For papers that have had no date."""
        self.days.values[papers], self._span = days, None
        for day in days:
            self._untallied[day] += 1

    def span(self) -> tuple[int, int]:
        """The library's first day and its present. Both are `UNDATED` if it has no real date."""
        with self._lock:
            self._span = self._span or self._find_span()
            return self._span

    def count(self, after: int, until: int) -> int:
        """How many papers are dated later than `after`, and no later than `until`."""
        with self._lock:
            self._tally()
            return int(self._counts[(self._distinct > after) & (self._distinct <= until)].sum())

    def _find_span(self) -> tuple[int, int]:
        self._tally()
        now, days = iso(today()), self._distinct
        has_begun = (days <= today()) | (days == last_day(now[:7])) | (days == last_day(now[:4]))
        if not (is_used := has_begun & (self._counts > 0)).any():
            return UNDATED, UNDATED
        return span_of(days[is_used], self._counts[is_used])

    def _tally(self) -> None:
        """The days are kept in order, as every batch asks for the span."""
        self._untallied.pop(UNDATED, None)
        days, steps = np.array([*self._untallied.items()], np.int32).reshape(-1, 2).T
        self._untallied.clear()
        places = self._distinct.searchsorted(days)
        if not np.array_equal(np.append(self._distinct, UNDATED)[places], days):
            distinct = np.union1d(self._distinct, days)
            counts = np.zeros(len(distinct), np.int64)
            counts[distinct.searchsorted(self._distinct)] = self._counts
            self._distinct, self._counts, places = distinct, counts, distinct.searchsorted(days)
        self._counts[places] += steps

    def _facts(self) -> dict[str, list[int]]:
        self._tally()
        return {"days": self._distinct.tolist(), "counts": self._counts.tolist()}
