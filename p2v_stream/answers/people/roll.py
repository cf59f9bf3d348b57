"""A library's authors by name, and how common each name is."""

import difflib
import math
from collections import Counter, defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from p2v_stream.events.names import Name, fold_name
from p2v_stream.library.arrays import Rows, Weights
from p2v_stream.library.authors import Authors

NEAR_MATCHES = 5


class Roll:
    def __init__(self) -> None:
        self.names: list[Name] = []  # by author row
        self._written: list[str] = []
        self._rows_in: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        self._surnames: Counter[str] = Counter()
        self._first_names: Counter[str] = Counter()  # an initial counts all that begin with it

    def follow(self, written: list[str]) -> None:
        """Parses only the names that are new or have changed."""
        if written == self._written:
            return
        for row, (before, now) in enumerate(zip(self._written, written, strict=False)):
            if before != now:
                self._count(row, -1)
                self.names[row] = Name.of(now)
                self._count(row, 1)
        for row in range(len(self.names), len(written)):
            self.names.append(Name.of(written[row]))
            self._count(row, 1)
        self._written = written.copy()

    def _count(self, row: int, step: int) -> None:
        name = self.names[row]
        if name.surname:
            self._rows_in[name.block] ^= {row}
            self._surnames[name.surname] += step
            for start in {"", name.initial, *name.given[:1]}:
                self._first_names[start] += step

    def block(self, name: Name) -> list[int]:
        return sorted(self._rows_in.get(name.block, ()))

    def rarity_of_block(self, name: Name) -> float:
        return 1 / math.sqrt(len(self._rows_in[name.block])) if name.surname else 0.0

    def bearers(self, name: Name, besides: int = 0) -> float:
        """How many authors would have this name if first names and surnames met by chance."""
        first = self._first_names[name.given[0] if name.given else ""]
        pairs = max(first - besides, 0) * max(self._surnames[name.surname] - besides, 0)
        return pairs / max(self._first_names[""], 1)

    def namesakes(self, authors: Authors, rows: Rows) -> Weights:
        """How many other people each of these authors may stand for: with an id, none."""
        counts = [self.bearers(self.names[row], besides=1) for row in rows.tolist()]
        by_name = [authors.keys[row] == fold_name(authors.names[row]) for row in rows.tolist()]
        return np.where(by_name, counts, 0.0)

    def near(self, authors: Authors, written: str) -> list[str]:
        """Names like this one, looked for among like surnames, with either word as the surname."""
        folded = fold_name(written)
        words = {Name.of(written).surname, folded.partition(" ")[0], folded}
        surnames = {s for word in words for s in difflib.get_close_matches(word, self._surnames)}
        alike = {
            _in_any_order(authors.names[row]): authors.names[row]
            for (_, surname), rows in self._rows_in.items()
            if surname in surnames
            for row in rows
            if authors.papers.length(row)
        }
        nearest = difflib.get_close_matches(_in_any_order(written), alike, NEAR_MATCHES, 0.4)
        return [alike[name] for name in nearest]


def _in_any_order(written: str) -> str:
    return " ".join(sorted(fold_name(written).split()))


_rolls: WeakKeyDictionary[Authors, Roll] = WeakKeyDictionary()


def roll_of(authors: Authors) -> Roll:
    """Up to date, and kept for as long as the library is."""
    roll = _rolls.setdefault(authors, Roll())
    roll.follow(authors.names)
    return roll
