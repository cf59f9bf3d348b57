"""Which row each id stands for, and what that row is."""

from enum import IntEnum
from typing import cast

import numpy as np
from numpy.typing import NDArray

from p2v_stream.events.ids import ARXIV_DOI, preprint_of
from p2v_stream.library.name_groups import NameGroups
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import Rows, as_rows, check_rows
from p2v_stream.storage.store import Store


class Status(IntEnum):
    MENTIONED = 0  # takes part in the graph, but its own record has not come
    PAPER = 1
    DELETED = 2
    VACANT = 3  # merged into another row, or given up


class Ids:
    def __init__(self, store: Store) -> None:
        self.names = IdMap(store, "ids")
        self.aliases = NameGroups(store, "aliases")  # by row
        # All that is left of a deleted paper that nothing links to: its id, then its aliases.
        self.tombstones = NameGroups(store, "tombstones")
        self._statuses = store.array("statuses", np.uint8)
        self.status = self._statuses.values.data  # by row; quicker to index than an array
        self.n_papers: int = store.facts("papers", lambda: {"count": self.n_papers}).get("count", 0)
        self.implied: list[str] = []  # arXiv's DOIs that a claim has made aliases

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str) -> int | None:
        """The row that an id or an alias reaches."""
        if (row := self._row_of(name)) is None and (preprint := preprint_of(name)):
            return self._row_of(preprint)
        return row

    def all_names(self, row: int) -> tuple[str, ...]:
        return self.names[row], *self.aliases.of(row)

    def find_paper(self, name: str) -> int | None:
        row = self.find(name)
        return row if row is not None and self.status[row] == Status.PAPER else None

    def find_own(self, name: str) -> int | None:
        """The paper whose own id this is, and not an alias."""
        row = self.find_paper(name)
        return row if row is not None and self.names[row] == name else None

    def is_paper(self, name: str) -> bool:
        return self.find_own(name) is not None

    def claim(self, names: list[str]) -> list[int]:
        """The ids' rows, which are added for those that are new."""
        rows, at = self.names.find_all(names), -1
        for _ in range(rows.count(None)):
            at = rows.index(None, at + 1)
            rows[at] = self._claim(names[at])
        return cast(list[int], rows)

    def add(self, name: str, status: Status) -> int:
        """Gives a new id its row."""
        row = self.names.add(name)
        self._statuses.grow(row + 1)
        self.status = self._statuses.values.data
        self.mark(row, status)
        return row

    def release(self, row: int) -> None:
        """Gives up a row that is no paper and has no links, unless it stands for a merge."""
        if self.status[row] == Status.DELETED:
            self.tombstones.add((self.names[row], *self.aliases.pop(row)))
        if not self.aliases.count(row):
            self.status[row] = Status.VACANT
            self.names.release(row)

    def take_reused(self) -> Rows:
        return as_rows(self.names.take_reused())

    @property
    def generations(self) -> NDArray[np.uint8]:
        return self.names.generations

    def mark(self, row: int, status: Status) -> None:
        self.n_papers += (status == Status.PAPER) - (self.status[row] == Status.PAPER)
        self.status[row] = status

    def merge(self, row: int, survivor: int) -> None:
        self.aliases.add((self.names[row], *self.aliases.pop(row)), survivor)
        self.mark(row, Status.VACANT)
        self.names.rename(row, "")

    def swap(self, row: int, other: int) -> None:
        """Two rows trade their own ids and their statuses. Aliases stay."""
        name, others = self.names[row], self.names[other]
        for at, new in ((row, ""), (other, name), (row, others)):
            self.names.rename(at, new)
        self.status[row], self.status[other] = self.status[other], self.status[row]

    def having(self, status: Status, rows: Rows | None = None) -> Rows:
        """Those of `rows`, or of all rows, with this status."""
        if rows is None:
            return as_rows(np.flatnonzero(self.mask(status)))
        return as_rows(rows[self._statuses.values[rows] == status])

    def mask(self, status: Status) -> NDArray[np.bool_]:
        return np.equal(self._statuses.values, status.value)

    def check(self) -> None:
        self.names.check()
        self.aliases.check(len(self))
        self.tombstones.check()
        check_rows(self._statuses.values, len(self))

    def _row_of(self, name: str) -> int | None:
        return self.aliases.owner(name) if (row := self.names.find(name)) is None else row

    def _claim(self, name: str) -> int:
        if (row := self._row_of(name)) is not None:
            return row
        if (tombstone := self.tombstones.owner(name)) is not None:
            own, *aliases = self.tombstones.pop(tombstone)
            self.aliases.add(aliases, row := self.add(own, Status.DELETED))
        elif name.startswith(ARXIV_DOI) and (preprint := preprint_of(name)):
            self.aliases.add([name], row := self._claim(preprint))
            self.implied.append(name)
        else:
            row = self.add(name, Status.MENTIONED)
        return row
