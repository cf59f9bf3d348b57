"""Refuses a file that would replace papers with other works, as a second numbered table would."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.library.identity import Placed
from p2v_stream.storage.arrays import Growing

FEWEST_REFUSED = 2  # one is a correction
# A log of events may correct its own papers. With a larger share, it is two tables in one file.
MOST_OWN_REPLACED = 0.1


@dataclass
class _Tally:
    name: str
    number: int
    unplaced: int = 0
    records: int = 0
    repeats: int = 0
    replaced: int = 0
    own_replaced: int = 0  # of those, the papers that the file itself brought
    example: str = ""

    def check(self) -> None:
        replaced = self.replaced
        if self.own_replaced <= MOST_OWN_REPLACED * self.records:
            replaced -= self.own_replaced
        if replaced >= FEWEST_REFUSED and 2 * replaced > self.repeats:
            remedy = (
                "If it holds several tables, read each from a file of its own, with"
                if 2 * self.own_replaced > self.replaced
                else "If it numbers its papers for itself, read it in a run of its own, with"
            )
            raise P2VError(
                f"Nothing was saved: {self.replaced:,} of the {self.repeats:,} ids that "
                f"{self.name} repeats name different works. For one, {self.example}. {remedy} a "
                "prefix for its ids, as in `--id-prefix b:`. If they are corrections, give "
                "--overwrite."
            )


class OverwriteGuard:
    """Is told of each record twice, in the same order: as it is read, and as it is placed."""

    def __init__(self) -> None:
        self._files: deque[_Tally] = deque()
        self._last_file = Growing(np.int32)  # by row: the number of the last that gave its record

    def read(self, file: str, n_records: int) -> None:
        if not self._files or self._files[-1].name != file:
            self._files.append(_Tally(file, self._files[-1].number + 1 if self._files else 1))
        self._files[-1].unplaced += n_records

    def placed(self, record: Placed) -> None:
        if not self._files[0].unplaced:
            self._files.popleft().check()
        tally = self._files[0]
        tally.unplaced -= 1
        tally.records += 1
        tally.repeats += record.is_repeat
        self._last_file.grow(record.row + 1)
        if record.replacement:
            tally.replaced += 1
            tally.own_replaced += self._last_file.values.item(record.row) == tally.number
            tally.example = tally.example or record.replacement
        self._last_file.values[record.row] = tally.number

    def check(self) -> None:
        """For when all has been placed."""
        for tally in self._files:
            tally.check()
