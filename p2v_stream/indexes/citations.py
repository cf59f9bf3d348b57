"""How much each paper has been cited lately."""

from collections.abc import Iterator

import numpy as np

from p2v_stream.indexes.row_set import RowSet
from p2v_stream.library.library import Library
from p2v_stream.library.recency import list_weights, recency
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, in_blocks
from p2v_stream.storage.store import Store

QUICKER = 4  # a second half-life, this many times shorter, catches what has just taken off
MOST_LINKS_UNSTORED = 500_000  # a library with no more stores no sums
MANY_CITERS = 32
STALE_DAYS, USABLE_DAYS = 7, 30  # that the present may move from the day of a stored sum
ROWS_PER_STEP, LINKS_PER_STEP = 1 << 18, 1 << 18


class DecayedCitations:
    """Sums a paper's citations when asked. A large library stores the sums of much-cited papers.

    Parameters
    ----------
    library
        The papers, with their links and dates.
    store
        Where the sums are kept.
    """

    def __init__(self, library: Library, store: Store) -> None:
        self._library, self._noted = library, RowSet()
        self._sums = store.array("citation-sums", np.float32, 2)  # one for each half-life
        self._days = store.array("citation-days", np.int32)  # the present that each was summed at
        facts = store.facts("citations", lambda: {"rebuilt_on": self._rebuilt_on})
        self._rebuilt_on: int | None = facts.get("rebuilt_on")

    @property
    def present(self) -> int:
        """The day from which ages are counted, or 0 in a library without dates."""
        return self._library.dates.span()[1]

    def recency(self, rows: Rows) -> Weights:
        """1 for each paper of the present, and less for an older one."""
        return recency(self._library, rows, self.present)

    def of(self, rows: Rows) -> Weights:
        """Each paper's citations, weighted by their recency."""
        return self._both_sums(rows)[:, 0]

    def features(self, rows: Rows) -> dict[str, Weights]:
        """What a blend weighs of each paper's citations and age, by the names in its table."""
        recent, attention = self.recency(rows), np.log1p(self._both_sums(rows))
        return {
            "attention": attention[:, 0],
            "latest_attention": attention[:, 1],
            "recency": recent,
            "newness": recent**QUICKER,
        }

    def note(self, rows: Rows) -> None:
        """Remembers rows that changed, for `catch_up`."""
        if len(self._days.values):
            self._noted.add(rows)

    def catch_up(self) -> None:
        """Stores the sums of the noted rows."""
        for _ in self._store(self._noted.take()):
            pass

    def rebuild(self) -> Iterator[None]:
        """Stores every sum again if the present has moved, and yields after each short step."""
        present = self.present
        if self._rebuilt_on is None:
            is_due = len(self._library.graph.live) > MOST_LINKS_UNSTORED
        else:
            is_due = abs(present - self._rebuilt_on) > STALE_DAYS
        if is_due:
            for rows in in_blocks(len(self._library.ids), ROWS_PER_STEP):
                yield from self._store(rows)
            self._rebuilt_on = present

    def _store(self, rows: Rows) -> Iterator[None]:
        for some in self._by_links(rows[self._has_many_citers(rows)]):
            for array in (self._sums, self._days):
                array.grow(int(some.max(initial=-1)) + 1)
            self._sums.values[some], self._days.values[some] = self._summed(some), self.present
            yield

    def _both_sums(self, rows: Rows) -> Vectors:
        is_stored = self._has_many_citers(rows) & (rows < len(self._days.values))
        held = rows[is_stored]
        is_usable = np.abs(self._days.values[held] - self.present) <= USABLE_DAYS
        is_stored[is_stored] = is_usable & (self._sums.values[held, 0] > 0)
        sums = np.empty((len(rows), 2), np.float32)
        sums[is_stored] = self._sums.values[rows[is_stored]]
        sums[~is_stored] = np.concatenate(list(map(self._summed, self._by_links(rows[~is_stored]))))
        return sums

    def _has_many_citers(self, rows: Rows) -> Mask:
        return self._library.graph.live.citers.lengths(rows) >= MANY_CITERS

    def _by_links(self, rows: Rows) -> list[Rows]:
        """Splits the rows into blocks with about as many citers each."""
        steps = np.cumsum(self._library.graph.live.citers.lengths(rows)) // LINKS_PER_STEP
        return np.split(rows, np.flatnonzero(np.diff(steps)) + 1)

    def _summed(self, rows: Rows) -> Weights:
        references, citers = self._library.graph.live.sides
        owners, citing = citers.owners(rows), citers.items(rows)
        recent, weights = self.recency(citing), list_weights(references.lengths(citing))
        sums = [np.bincount(owners, weights * of, len(rows)) for of in (recent, recent**QUICKER)]
        return np.column_stack(sums)
