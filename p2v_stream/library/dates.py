"""When each paper was published, and the library's own present. Days are proleptic ordinals."""

import calendar
import datetime
from collections import Counter
from pathlib import Path

import numpy as np

from p2v_stream.library.arrays import Growing
from p2v_stream.library.files import Files, array_file, read_array

UNDATED = 0
YEAR = 365
REAL_SHARE = 0.002
OF_BUSIEST_YEAR = 0.1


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
    def __init__(self) -> None:
        self.days = Growing(np.int32)
        self._papers_on: Counter[int] = Counter()

    def write(self, paper: int, published: str | None) -> None:
        self._papers_on[int(self.days.values[paper])] -= 1
        self.days.values[paper] = day = last_day(published)
        self._papers_on[day] += 1

    def span(self) -> tuple[int, int]:
        """The first day that a real share of the papers has reached back to, and the present.

        A few mistyped dates cannot move the present, and nor can a stray cluster of them: the
        year up to it must hold a fair part of what the busiest year does.
        """
        days, counts = (np.fromiter(c, int) for c in (self._papers_on, self._papers_on.values()))
        order = np.argsort(days)
        order = order[(days[order] != UNDATED) & (counts[order] > 0)]
        if not len(order):
            return UNDATED, UNDATED
        days, up_to = days[order], np.cumsum(counts[order])
        before = np.concatenate([[0], up_to])
        in_year = up_to - before[np.searchsorted(days, days - YEAR, side="right")]
        enough = min(max(REAL_SHARE * up_to[-1], 3), up_to[-1])
        is_real = (up_to[-1] - before[:-1] >= enough) & (in_year >= OF_BUSIEST_YEAR * in_year.max())
        present = int(days[is_real][-1] if is_real.any() else days[0])
        return min(int(days[np.searchsorted(up_to, enough)]), present), present

    def snapshot(self) -> Files:
        return {"days.npy": array_file(self.days.values.copy())}

    def restore(self, folder: Path, n_rows: int) -> None:
        self.days.assign(read_array(folder / "days.npy", n_rows))
        self._papers_on = Counter(self.days.values.tolist())
