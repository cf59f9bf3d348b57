"""A library's authors by name, and how common each name is."""

import difflib
import math
from collections import Counter, defaultdict

import numpy as np

from p2v_stream.events.names import Name, fold_name
from p2v_stream.library.authors import Authors
from p2v_stream.storage.arrays import Rows, Weights

NEAR_MATCHES = 5


class AuthorNameIndex:
    def __init__(self) -> None:
        self.names: list[Name] = []  # by author row
        self._written: list[str] = []
        self._rows_in: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        self._rows_with: defaultdict[str, list[int]] = defaultdict(list)  # by a word of the name
        self._surnames: Counter[str] = Counter()
        self._first_names: Counter[str] = Counter()  # an initial counts all that begin with it

    def follow(self, written: list[str]) -> None:
        """Parses only the names that are new or have changed."""
        if written == self._written:
            return
        for row, (before, now) in enumerate(zip(self._written, written, strict=False)):
            if before != now:
                self._count(row, before, -1)
                self.names[row] = Name.of(now)
                self._count(row, now, 1)
        for row in range(len(self.names), len(written)):
            self.names.append(Name.of(written[row]))
            self._count(row, written[row], 1)
        self._written = written.copy()

    def _count(self, row: int, written: str, step: int) -> None:
        for word in _words_of(written):
            (list.append if step > 0 else list.remove)(self._rows_with[word], row)
        name = self.names[row]
        if name.surname:
            self._rows_in[name.block] ^= {row}
            self._surnames[name.surname] += step
            for start in {"", name.initial, *name.given[:1]}:
                self._first_names[start] += step

    def holding(self, written: str) -> list[int]:
        """The rows whose names hold every part of this one, which needs more than initials."""
        parts = set(fold_name(written).split())
        fewest = min((self._rows_with.get(w, []) for w in _words_of(written)), key=len, default=[])
        return sorted(row for row in fewest if parts <= _parts_of(self._written[row]))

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

    def hint(self, authors: Authors, written: str) -> str:
        near = ", ".join(map(repr, self._near(authors, written[:200])))
        return f" These come near: {near}." if near else ""

    def _near(self, authors: Authors, written: str) -> list[str]:
        """Names like this one, looked for among like surnames, with either word as the surname."""
        folded = fold_name(written)
        words = {Name.of(written).surname, folded.partition(" ")[0], folded}
        initials = tuple(word[:1] for word in words)
        likely = [surname for surname in self._surnames if surname.startswith(initials)]
        surnames = {s for word in words for s in difflib.get_close_matches(word, likely)}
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


def _parts_of(written: str) -> set[str]:
    """With the initials, so that "E. Name" finds a full given name."""
    parts = fold_name(written).split()
    return {*parts, *(part[0] for part in parts[:-1])}


def _words_of(written: str) -> set[str]:
    return {part for part in fold_name(written).split() if len(part) > 1 or not part.isascii()}
