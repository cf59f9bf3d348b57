"""Which row each id stands for, and what that row is."""

from enum import IntEnum
from itertools import filterfalse
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from p2v_stream.events.ids import ARXIV_DOI, preprint_of
from p2v_stream.library.files import Files, array_file, json_file, read_array, read_json
from p2v_stream.library.roster import Roster
from p2v_stream.storage.arrays import Rows, as_rows


class Status(IntEnum):
    MENTIONED = 0  # takes part in the graph, but its own record has not come
    PAPER = 1
    DELETED = 2
    VACANT = 3  # merged into another row, or given up


class Ids:
    def __init__(self) -> None:
        self._adopt(Roster())
        self.status = bytearray()
        self.aliases: dict[int, tuple[str, ...]] = {}
        # All that is left of a deleted paper that nothing links to: its id, then its aliases.
        self.tombstones: dict[str, tuple[str, ...]] = {}
        self.n_papers = 0

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str) -> int | None:
        """The row that an id or an alias reaches."""
        if (row := self._row_of.get(name)) is None and (preprint := preprint_of(name)):
            return self._row_of.get(preprint)
        return row

    def all_names(self, row: int) -> tuple[str, ...]:
        return self.names[row], *self.aliases.get(row, ())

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
        if None not in (rows := list(map(self._row_of.get, names))):
            return cast(list[int], rows)
        for name in filterfalse(self._row_of.__contains__, names):
            if (
                name.startswith(ARXIV_DOI)
                and name not in self.tombstones
                and (own := preprint_of(name))
            ):
                self.add_aliases(self.claim([own])[0], (name,))
                continue
            own, *aliases = self.tombstones.get(name) or (name,)
            row, status = self._roster.add(own), Status.MENTIONED
            if name in self.tombstones:
                status = Status.DELETED
                self.add_aliases(row, tuple(aliases))
                for buried in (own, *aliases):
                    del self.tombstones[buried]
            self.status[row : row + 1] = (status,)
        return list(map(self._row_of.__getitem__, names))

    def release(self, row: int) -> None:
        """Gives up a row that is no paper and has no links, unless it stands for a merge."""
        if self.status[row] == Status.DELETED:
            aliases = self.aliases.pop(row, ())
            grave = (self.names[row], *aliases)
            self.tombstones.update(dict.fromkeys(grave, grave if aliases else ()))
            for alias in aliases:
                del self._row_of[alias]
        if row not in self.aliases:
            self.status[row] = Status.VACANT
            self._roster.release(row)

    def take_reused(self) -> Rows:
        return as_rows(self._roster.take_reused())

    @property
    def generations(self) -> NDArray[np.uint8]:
        return self._roster.generations

    def mark(self, row: int, status: Status) -> None:
        self.n_papers += (status == Status.PAPER) - (self.status[row] == Status.PAPER)
        self.status[row] = status

    def add_aliases(self, row: int, names: tuple[str, ...]) -> None:
        if names:
            self.aliases[row] = self.aliases.get(row, ()) + names
            self._row_of.update(dict.fromkeys(names, row))

    def drop_alias(self, name: str) -> None:
        row = self._row_of.pop(name)
        if kept := tuple(alias for alias in self.aliases.pop(row) if alias != name):
            self.aliases[row] = kept

    def merge(self, row: int, survivor: int) -> None:
        self.add_aliases(survivor, (self.names[row], *self.aliases.pop(row, ())))
        self.mark(row, Status.VACANT)
        self.names[row] = ""

    def swap(self, row: int, other: int) -> None:
        """Two rows trade their own ids and their statuses. Aliases stay."""
        self.names[row], self.names[other] = self.names[other], self.names[row]
        self.status[row], self.status[other] = self.status[other], self.status[row]
        self._row_of.update({self.names[row]: row, self.names[other]: other})

    def having(self, status: Status, rows: Rows | None = None) -> Rows:
        """Those of `rows`, or of all rows, with this status."""
        if rows is None:
            return as_rows(np.flatnonzero(self.mask(status)))
        return as_rows(rows[np.frombuffer(self.status, np.uint8)[rows] == status])

    def mask(self, status: Status) -> NDArray[np.bool_]:
        return np.equal(np.frombuffer(self.status, np.uint8), status.value)

    def snapshot(self) -> Files:
        return {
            "ids.json": json_file(self.names.copy()),
            "aliases.json": json_file(self.aliases.copy()),
            "graves.json": json_file(self.tombstones.copy()),
            "status.npy": array_file(np.array(self.status, np.uint8)),
        }

    def restore(self, folder: Path) -> None:
        self._adopt(Roster(read_json(folder / "ids.json")))
        self.status = bytearray(read_array(folder / "status.npy", len(self)).tobytes())
        self.n_papers = self.status.count(Status.PAPER)
        for row, names in read_json(folder / "aliases.json").items():
            if not 0 <= int(row) < len(self):
                raise ValueError(f"an alias leads to row {row} of {len(self)}")
            self.add_aliases(int(row), tuple(names))
        self.tombstones = {
            name: tuple(grave) for name, grave in read_json(folder / "graves.json").items()
        }

    def _adopt(self, roster: Roster) -> None:
        self._roster, self.names, self._row_of = roster, roster.names, roster.row_of
