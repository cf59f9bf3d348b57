"""Names in rows."""

import heapq

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage.arrays import Growing


class Roster:
    """A row that is given up has an empty name until it is used again, the lowest first."""

    def __init__(self, names: list[str] | None = None) -> None:
        self.names = names or []
        self.row_of = {name: row for row, name in enumerate(self.names) if name}
        self._vacant = [row for row, name in enumerate(self.names) if not name]
        self._reused: list[int] = []
        self._generations = Growing(np.uint8)

    @property
    def generations(self) -> NDArray[np.uint8]:
        """For each row, a number that changes whenever the row is used again."""
        self._generations.grow(len(self.names))
        return self._generations.values

    def add(self, name: str) -> int:
        if self._vacant:
            self._reused.append(row := heapq.heappop(self._vacant))
            self.names[row] = name
            self.generations[row : row + 1] += 1
        else:
            row = len(self.names)
            self.names.append(name)
        self.row_of[name] = row
        return row

    def release(self, row: int) -> None:
        self.row_of.pop(self.names[row], None)
        self.names[row] = ""
        heapq.heappush(self._vacant, row)

    def take_reused(self) -> list[int]:
        """The rows that have gone to another name since the last call."""
        reused, self._reused = self._reused, []
        return reused
