"""When each paper was published, and the library's own present. Days are proleptic ordinals."""

import calendar
import datetime
from collections import defaultdict
from functools import lru_cache
from threading import Lock

import numpy as np

from p2v_stream.storage.arrays import Counts
from p2v_stream.storage.store import Store

UNDATED = 0
YEAR = 365
REAL_SHARE = 0.002
OF_BUSIEST_YEAR = 0.1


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

    def span(self) -> tuple[int, int]:
        """The first day that a real share of the papers has reached back to, and the present.

        A few mistyped dates cannot move the present, and nor can a stray cluster of them: the
        year up to it must hold a fair part of what the busiest year does.
        """
        with self._lock:
            self._span = self._span or self._find_span()
            return self._span

    def count_after(self, day: int) -> int:
        """How many papers are dated later."""
        with self._lock:
            self._tally()
            return int(self._counts[self._distinct > day].sum())

    def _find_span(self) -> tuple[int, int]:
        self._tally()
        if not (is_used := self._counts > 0).any():
            return UNDATED, UNDATED
        days, up_to = self._distinct[is_used], np.cumsum(self._counts[is_used])
        before = np.concatenate([[0], up_to])
        in_year = up_to - before[np.searchsorted(days, days - YEAR, side="right")]
        enough = min(max(REAL_SHARE * up_to[-1], 3), up_to[-1])
        is_real = (up_to[-1] - before[:-1] >= enough) & (in_year >= OF_BUSIEST_YEAR * in_year.max())
        present = int(days[is_real][-1] if is_real.any() else days[0])
        return min(int(days[np.searchsorted(up_to, enough)]), present), present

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
