"""A library's dated citations, and what they showed on any one day."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from p2v_stream.errors import P2VError
from p2v_stream.events.schema import Paper
from p2v_stream.forecast.text import first_tokens
from p2v_stream.library.authors import author_key
from p2v_stream.library.dates import UNDATED, YEAR, iso
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Weights, as_rows

HORIZON = YEAR + 1  # reaches from one bare year to the next, also in a leap year
TITLE_TOKENS = 7  # about so many of a text's first tokens are its title
UNKNOWN = np.iinfo(np.int32).max  # the row of a paper or an author that the library lacks


class TooLittleHistory(P2VError):
    """The library cannot support a forecast."""


@dataclass(frozen=True)
class Papers:
    """Some papers, as they described themselves on arrival."""

    rows: Rows
    generations: NDArray[np.uint8]
    days: Rows
    references: Ragged
    authors: Ragged
    tokens: Ragged

    @classmethod
    def of_drafts(cls, library: Library, drafts: list[Paper], day: int) -> "Papers":
        """As they would be if they arrived, dated `day`."""
        references, authors, ids = _empty(len(drafts)), _empty(len(drafts)), library.ids
        known = Drafts.of_papers(library, drafts)
        for row, draft in enumerate(drafts):
            unknown = {name for name in draft.references if ids.find(name) is None}
            references[row] = known.links.references[row] + [UNKNOWN] * len(unknown)
            keys = dict.fromkeys(
                author_key(one.model_dump(exclude_none=True)) for one in draft.authors or []
            )
            found = map(library.authors.keys.find, filter(None, keys))
            authors[row] = [UNKNOWN if at is None else at for at in found]
        rows, days = (np.full(len(drafts), value, np.int32) for value in (UNKNOWN, day))
        return cls(rows, np.zeros(len(rows), np.uint8), days, references, authors, known.tokens)

    def without_references(self) -> "Papers":
        return replace(self, references=_empty(len(self.rows)))

    def without_authors(self) -> "Papers":
        return replace(self, authors=_empty(len(self.rows)))

    def without_abstracts(self) -> "Papers":
        return replace(self, tokens=first_tokens(self.tokens, TITLE_TOKENS))


class History:
    """Shares the library's memory, so `frozen` is for one that another thread will read."""

    def __init__(self, model: Model, frozen: bool = False) -> None:
        library = model.library
        self._dates, self._ids, self.space = library.dates, library.ids, model.space
        self.days, self.tokens = library.dates.days.values, library.corpus.tokens
        self.references, self.authors = library.graph.live.references, library.authors.of_paper
        self.generations, self.n_authors = library.ids.generations, len(library.authors.keys)
        if frozen:
            self.days, self.generations = self.days.copy(), self.generations.copy()
            self.tokens = self.tokens.freeze()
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

    def date_spacing(self, day: int) -> int:
        """The usual days between the last few dates up to `day`: a year, where they are years."""
        gaps = np.diff(np.unique(self.days[self.is_out(day)])[-10:])
        return min(int(np.median(gaps)), YEAR) if len(gaps) else YEAR

    def without_text(self) -> "History":
        history = copy.copy(self)
        history.tokens = _empty(len(self.days))
        return history

    def papers(self, rows: Rows) -> Papers:
        lists = (part.take(rows) for part in (self.references, self.authors, self.tokens))
        return Papers(rows, self.generations[rows], self.days[rows], *lists)


def check_history(history: History, years: int = 2) -> int:
    """Returns the present."""
    first, present = history.span
    if present - first < years * YEAR:
        has = "no dates" if present == UNDATED else f"papers from {iso(first)} to {iso(present)}"
        raise TooLittleHistory(f"This needs {years} years of dated history; the library has {has}.")
    return present


def _empty(n_rows: int) -> Ragged:
    lists = Ragged()
    lists.grow(n_rows)
    return lists
