"""Which row each id stands for, and what that row is."""

from enum import IntEnum
from itertools import filterfalse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from p2v_stream.library.arrays import Rows, as_rows
from p2v_stream.library.files import Files, array_file, json_file, read_array, read_json


class Status(IntEnum):
    MENTIONED = 0  # takes part in the graph, but its own record has not come
    PAPER = 1
    DELETED = 2
    VACANT = 3  # merged into another row


class Ids:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.status = bytearray()
        self.aliases: dict[int, tuple[str, ...]] = {}
        self.n_papers = 0
        self._row_of: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str) -> int | None:
        """The row that an id or an alias reaches."""
        return self._row_of.get(name)

    def find_paper(self, name: str) -> int | None:
        row = self.find(name)
        return row if row is not None and self.status[row] == Status.PAPER else None

    def claim(self, names: list[str]) -> list[int]:
        """The ids' rows, which are added for those that are new."""
        for name in filterfalse(self._row_of.__contains__, names):
            self._row_of[name] = len(self.names)
            self.names.append(name)
            self.status.append(Status.MENTIONED)
        return list(map(self._row_of.__getitem__, names))

    def mark(self, row: int, status: Status) -> None:
        self.n_papers += (status == Status.PAPER) - (self.status[row] == Status.PAPER)
        self.status[row] = status

    def add_aliases(self, row: int, names: tuple[str, ...]) -> None:
        self.aliases[row] = self.aliases.get(row, ()) + names
        self._row_of.update(dict.fromkeys(names, row))

    def merge(self, row: int, survivor: int) -> None:
        self.add_aliases(survivor, (self.names[row], *self.aliases.pop(row, ())))
        self.mark(row, Status.VACANT)
        self.names[row] = ""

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
            "status.npy": array_file(np.array(self.status, np.uint8)),
        }

    def restore(self, folder: Path) -> None:
        self.names = read_json(folder / "ids.json")
        self.status = bytearray(read_array(folder / "status.npy").tobytes())
        self.n_papers = self.status.count(Status.PAPER)
        self._row_of = {name: row for row, name in enumerate(self.names) if name}
        for row, names in read_json(folder / "aliases.json").items():
            self.add_aliases(int(row), tuple(names))
