"""One page of a list of papers, in the order that was asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, Self, TypeVar, get_args

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.library.dates import UNDATED
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Rows, Weights, as_rows

Sort = Literal["relevance", "newest", "oldest", "citations"]
Entry = TypeVar("Entry")


class Listing(list[Entry], Generic[Entry]):
    """One page of results.

    Attributes
    ----------
    total
        How many there are on all pages.
    corrected
        What was looked for instead, if a word of the query was taken to be misspelt.
    partial
        Whether no paper holds all of a search's words, so that these hold only some.
    nothing_close
        Whether the list is empty because the query's subject is far from every paper's.
    skipped
        The ids among a reader's papers that were passed over, as those papers have been deleted.
    """

    def __init__(self, results: Iterable[Entry], total: int, corrected: str | None = None) -> None:
        super().__init__(results)
        self.total, self.corrected, self.partial = total, corrected, False
        self.nothing_close = False
        self.skipped: list[str] = []

    @classmethod
    def of_nothing_close(cls) -> Self:
        listing = cls([], 0)
        listing.nothing_close = True
        return listing


@dataclass(frozen=True)
class Page:
    """The `k` results after the first `offset`."""

    k: int = 10
    offset: int = 0
    sort: Sort = "relevance"

    def __post_init__(self) -> None:
        if self.k < 1:
            raise P2VError(f"k is the number of results, and must be at least 1, not {self.k}.")
        if self.offset < 0:
            raise P2VError(f"offset is the number of results to skip, not {self.offset}.")
        if self.sort not in get_args(Sort):
            raise P2VError(f"{self.sort!r} is not one of {', '.join(get_args(Sort))}.")

    @property
    def end(self) -> int:
        return self.offset + self.k

    def places(self, snapshot: Snapshot, rows: Rows, scores: Weights) -> Rows:
        """Of this page, among all of a list's rows. Ties go by score and then by place."""
        keys = self._keys(snapshot, rows, scores)
        least = np.partition(keys, -self.end)[-self.end] if self.end < len(keys) else -np.inf
        places = np.flatnonzero(keys >= least)
        order = np.lexsort((places, -scores[places], -keys[places]))
        return as_rows(places[order[self.offset : self.end]])

    def of(self, snapshot: Snapshot, rows: Rows, scores: Weights) -> Listing[Result]:
        """This page of a whole list."""
        places = self.places(snapshot, rows, scores)
        return Listing(snapshot.described(rows[places], scores[places]), len(rows))

    def _keys(self, snapshot: Snapshot, rows: Rows, scores: Weights) -> Weights:
        """The highest is first, and an undated paper last."""
        if self.sort == "relevance":
            return scores
        if self.sort == "citations":
            return snapshot.links.citers.lengths(rows).astype(np.float64)
        days = snapshot.dates.days.values[rows]
        return np.where(days == UNDATED, -np.inf, days if self.sort == "newest" else -days)
