"""A library's dated citations, and what they showed on any one day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from p2v_stream.library._ragged import Ragged
from p2v_stream.library.arrays import Rows, Vectors, Weights, as_rows
from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.library.ids import Status
from p2v_stream.model.engine import Engine

HORIZON = YEAR + 1  # reaches from one bare year to the next, also in a leap year


@dataclass(frozen=True)
class Papers:
    """Some papers, as they described themselves on arrival."""

    rows: Rows
    tenancies: NDArray[np.uint8]
    days: Rows
    references: Ragged
    authors: Ragged
    vectors: Vectors  # zero where none is kept, or where it knows more than it should


class History:
    """Shares the library's memory, so `frozen` is for one that another thread will read."""

    def __init__(self, engine: Engine, frozen: bool = False) -> None:
        library, self._arrivals = engine.library, engine.arrivals
        self._dates, self._ids, self.space = library.dates, library.ids, engine.space
        self.days, self._known_until = library.dates.days.values, self._arrivals.known_until.values
        self.references, self.authors = library.graph.live.references, library.authors.of_paper
        self._bytes, self.n_authors = self._arrivals.bytes.values, len(library.authors.keys)
        self.tenancies = library.ids.tenancies
        if frozen:
            self.tenancies = self.tenancies.copy()
            self.days, self._known_until = self.days.copy(), self._known_until.copy()
            self.references, self.authors = self.references.freeze(), self.authors.freeze()
            self.span, self.rows  # noqa: B018

    @cached_property
    def span(self) -> tuple[int, int]:
        return self._dates.span()

    @cached_property
    def rows(self) -> Rows:
        return self._ids.having(Status.PAPER)

    @cached_property
    def citations(self) -> tuple[Rows, Rows, Rows]:
        """The citing rows, the cited rows and the days, in order of day."""
        citing = self.published_by(np.iinfo(np.int32).max)
        citing = citing[np.argsort(self.days[citing], kind="stable")]
        owners = citing[self.references.owners(citing)]
        return owners, self.references.items(citing), self.days[owners]

    def between(self, after: int, until: int) -> slice:
        """The part of `citations` that was made in these days."""
        return slice(*np.searchsorted(self.citations[2], as_rows([after, until]), side="right"))

    def counts(self, after: int, until: int) -> Weights:
        cited = self.citations[1][self.between(after, until)]
        return np.bincount(cited, minlength=len(self.days)).astype(np.float32)

    def outcome(self, day: int, present: int) -> Weights:
        """The citations of the year after `day`, as far as they were known at `present`."""
        return self.counts(day, min(day + HORIZON, present))

    def published_by(self, day: int) -> Rows:
        return as_rows(np.flatnonzero(self.is_out(day)))

    def is_out(self, day: int) -> NDArray[np.bool_]:
        is_out: NDArray[np.bool_] = (self.days != UNDATED) & (self.days <= day)
        return is_out

    def last_day_by(self, day: int) -> int:
        """With bare years for dates, only a year's end has a whole year on each side."""
        return int(self.days[self.is_out(day)].max(initial=UNDATED))

    def papers(self, rows: Rows, day: int | None = None) -> Papers:
        """With a `day`, a first vector that could know of anything later is left out."""
        known_until = self._known_until[rows]
        usable = (known_until != UNDATED) & (True if day is None else known_until <= day)
        first = self._bytes[rows]
        usable &= self._arrivals.known_until.values[rows] == known_until  # or it was written over
        vectors = first * (usable / self._arrivals.scale).astype(np.float32)[:, None]
        lists = self.references.take(rows), self.authors.take(rows)
        return Papers(rows, self.tenancies[rows], self.days[rows], *lists, vectors)
