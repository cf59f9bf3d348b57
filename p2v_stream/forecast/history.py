"""A library's dated citations, and what they showed on any one day."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from p2v_stream.errors import P2VError
from p2v_stream.events.schema import Paper
from p2v_stream.forecast.links import scatter
from p2v_stream.forecast.text import first_tokens
from p2v_stream.library.authors import author_key
from p2v_stream.library.dates import UNDATED, YEAR, iso
from p2v_stream.library.library import Library
from p2v_stream.library.recency import list_weights
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors, Weights, as_rows

HORIZON = YEAR + 1  # reaches from one bare year to the next, also in a leap year
LONGEST_OVER_USUAL = 5  # of a list of references that counts in full
RECENT_YEARS, MOST_RECENT = 4, 12_000
TITLE_TOKENS = 7  # about so many of a text's first tokens are its title
UNKNOWN = np.iinfo(np.int32).max  # the row of a paper or an author that the library lacks


class TooLittleHistory(P2VError):
    """The library cannot support a forecast."""


class Generations(NamedTuple):
    """For each row of the library, a count that changes when the row is used again."""

    papers: NDArray[np.uint8]
    authors: NDArray[np.uint8]

    @classmethod
    def of(cls, library: Library) -> "Generations":
        return cls(library.ids.generations, library.authors.keys.generations)

    def copy(self) -> "Generations":
        return Generations(self.papers.copy(), self.authors.copy())


@dataclass(frozen=True)
class PaperBatch:
    """The fields that some papers arrived with. The first five have a row for each paper."""

    rows: Rows
    days: Rows
    references: Ragged
    authors: Ragged
    tokens: Ragged
    generations: Generations
    vectors: Vectors | None = None  # a past day has none

    @classmethod
    def of_drafts(cls, model: Model, drafts: list[Paper], day: int) -> "PaperBatch":
        """The drafts as they would be if they arrived in the library, dated `day`."""
        library, references, authors = model.library, _empty(len(drafts)), _empty(len(drafts))
        known = Drafts.of_papers(library, drafts)
        for row, draft in enumerate(drafts):
            unknown = {name for name in draft.references if library.ids.find(name) is None}
            references[row] = known.links.references[row] + [UNKNOWN] * len(unknown)
            keys = dict.fromkeys(
                author_key(one.model_dump(exclude_none=True)) for one in draft.authors or []
            )
            found = map(library.authors.keys.find, filter(None, keys))
            authors[row] = [UNKNOWN if at is None else at for at in found]
        rows, days = (np.full(len(drafts), value, np.int32) for value in (UNKNOWN, day))
        vectors = model.samplers.data.encoder.encode(known.tokens, known.rows, known.title_lengths)
        return cls(rows, days, references, authors, known.tokens, Generations.of(library), vectors)

    def without_references(self) -> "PaperBatch":
        return replace(self, references=_empty(len(self.rows)))

    def without_authors(self) -> "PaperBatch":
        return replace(self, authors=_empty(len(self.rows)))

    def without_abstracts(self) -> "PaperBatch":
        return replace(self, tokens=first_tokens(self.tokens, TITLE_TOKENS))


class History:
    """A view of a model's dates, references, authors, texts and vectors. It costs nothing to make.

    A `frozen` one does not follow the library's changes, and so another thread may read it.
    Of the vectors, it has only `recent_vectors`.
    """

    def __init__(self, model: Model, frozen: bool = False) -> None:
        self._model, library = model, model.library
        self._dates, self.space, self.store = library.dates, model.space, model.store
        self.days, self.tokens = library.dates.days.values, library.corpus.tokens
        self.references, self.authors = library.graph.live.references, library.authors.of_paper
        self.generations, self.n_authors = Generations.of(library), len(library.authors.keys)
        self.n_rows = len(self.days)
        self._longest: dict[int, float] = {}  # by day
        if frozen:
            self.days, self.generations = self.days.copy(), self.generations.copy()
            self.tokens = self.tokens.freeze(library.store)
            self.references, self.authors = (
                self.references.freeze(library.store),
                self.authors.freeze(library.store),
            )
            self.recent_vectors  # noqa: B018

    @cached_property
    def span(self) -> tuple[int, int]:
        """The library's first day and its present."""
        return self._dates.span()

    @cached_property
    def recent_vectors(self) -> Vectors:
        """Those of the papers that are `recent` at present."""
        return self.vectors(self.recent(self.span[1]))

    def vectors(self, rows: Rows) -> Vectors:
        """The text encoder's. They are zeros where it knows no word, or the model has none."""
        return self._model.encoded(rows)

    def recent(self, day: int) -> Rows:
        """The papers of the last few years up to `day`, or an even sample of them."""
        rows = self.published(day - RECENT_YEARS * YEAR, day)
        rows, count = rows[np.argsort(self.days[rows], kind="stable")], min(len(rows), MOST_RECENT)
        return np.sort(rows[np.arange(count) * len(rows) // max(count, 1)])

    def published(self, after: int, until: int) -> Rows:
        """The papers dated later than `after`, and no later than `until`."""
        return as_rows(np.flatnonzero((self.days > max(after, UNDATED)) & (self.days <= until)))

    def published_by(self, day: int) -> Rows:
        return self.published(UNDATED, day)

    def counts(self, after: int, until: int) -> Weights:
        """Each row's citations from the papers that were published in these days."""
        citing = self.published(after, until)
        return scatter(self.references, citing, self.weights(citing, until), self.n_rows)

    def weights(self, citing: Rows, day: int) -> Weights:
        """What their citations count for: 1, unless a list was far longer than others by `day`."""
        if day not in self._longest:
            lengths = self.references.lengths(self.published_by(day))
            usual = np.quantile(lengths[lengths > 0], 0.9, method="lower") if lengths.any() else 1
            self._longest[day] = LONGEST_OVER_USUAL * float(usual)
        return list_weights(self.references.lengths(citing), self._longest[day])

    def outcome(self, day: int, present: int) -> Weights:
        """The citations of the year after `day`, as far as they were known at `present`."""
        return self.counts(day, min(day + HORIZON, present))

    def last_day_by(self, day: int) -> int:
        """With bare years for dates, only a year's end has a whole year on each side."""
        return int(self._dates_by(day).max(initial=UNDATED))

    def date_spacing(self, day: int) -> int:
        """The usual days between the last few dates up to `day`: a year, where they are years."""
        gaps = np.diff(self._dates_by(day)[-10:])
        return min(int(np.median(gaps)), YEAR) if len(gaps) else YEAR

    def papers(self, rows: Rows, vectors: Vectors | None = None) -> PaperBatch:
        """A copy of the fields of these rows."""
        references, authors = self.references.take(rows), self.authors.take(rows)
        days, tokens = self.days[rows], self.tokens.take(rows)
        return PaperBatch(rows, days, references, authors, tokens, self.generations, vectors)

    def _dates_by(self, day: int) -> Rows:
        days = self._distinct_days
        return as_rows(days[(days != UNDATED) & (days <= day)])

    @cached_property
    def _distinct_days(self) -> Rows:
        return np.unique(self.days)


def check_history(history: History, years: int = 2) -> int:
    """Returns the present, or raises `TooLittleHistory` if the dates span under so many years."""
    first, present = history.span
    if present - first < years * YEAR:
        raise TooLittleHistory(
            f"This needs {years} years of dated history. {_dates(history, years)}"
        )
    return present


def _dates(history: History, years: int) -> str:
    """What the library has and lacks. Its span leaves out the first and last few papers."""
    days = history.days[history.days != UNDATED]
    if not len(days):
        return "The library has no dates: give its papers a `published` field."
    first, last = (iso(int(day))[:4] for day in (days.min(), days.max()))
    papers = "one dated paper is" if len(days) == 1 else f"{len(days):,} dated papers are"
    has = f"The library's {papers} from {first}{f' to {last}' * (last != first)}"
    if days.max() - days.min() < years * YEAR:
        return f"{has}, which is a shorter time. Add earlier or later papers."
    return f"{has}, but too few are from the early or the late years. Add more papers from those."


def _empty(n_rows: int) -> Ragged:
    lists = Ragged()
    lists.grow(n_rows)
    return lists
