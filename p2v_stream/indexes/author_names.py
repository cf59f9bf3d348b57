"""A library's authors by name, and how common each name is."""

import difflib
import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from p2v_stream.events.names import Name, fold_name, name_words
from p2v_stream.events.plain_names import plain_name
from p2v_stream.indexes.postings import Postings, Texts
from p2v_stream.indexes.segment import Marks, Terms
from p2v_stream.library.authors import Authors
from p2v_stream.storage.arrays import Counts, Rows, Weights, as_rows

Key = tuple[str, ...]  # a kind, such as "surname", and its value

NEAR_MATCHES = 5
MOST_COMPARED = 20_000  # authors, with a name that was not found
LONGEST_START = 3  # letters of a surname
FEWEST_AUTHORS = 100  # among whom a name can show itself rare
RARE_BEARERS = 0.01
RARE_SURNAME = 1 / 3000  # the initials that go with it, for each of the library's authors


@lru_cache(maxsize=1 << 15)
def parsed(written: str) -> Name:
    return Name.of(plain_name(written))


def folded(written: str) -> str:
    """Unlike an author's key, it is the same with TeX and without."""
    return fold_name(plain_name(written))


class AuthorTexts(Texts):
    """The terms of a name are the hashes of the keys under which it is found or counted."""

    name = "authors"

    def __init__(self, authors: Authors) -> None:
        self._authors = authors

    def __len__(self) -> int:
        return len(self._authors.name_marks.values)

    def marks(self, rows: Rows) -> Marks:
        return self._authors.name_marks.values[rows]

    def occurrences(self, rows: Rows) -> tuple[Rows, Terms]:
        terms = [[*map(_term, _keys_of(self._authors.names[row]))] for row in rows.tolist()]
        places = np.repeat(np.arange(len(rows)), np.fromiter(map(len, terms), int))
        return as_rows(places), np.array([term for held in terms for term in held], np.int64)


class AuthorNameIndex:
    """Any number of threads may ask it."""

    def __init__(self, authors: Authors, cache: Path | None = None) -> None:
        self._authors, self._postings = authors, Postings(AuthorTexts(authors), cache)

    def refresh(self, _: object = None) -> None:
        """Notes that names may have changed."""
        self._postings.refresh()

    def name(self, row: int) -> Name:
        return parsed(self._authors.names[row])

    def has_id(self, row: int) -> bool:
        return self._authors.keys[row] != fold_name(self._authors.names[row])

    def called(self, written: str) -> list[int]:
        """The row with this id, or those with this name."""
        authors = self._authors
        if (row := authors.keys.find(written)) is not None:
            if self.has_id(row):
                return [row]
            written = authors.names[row]  # a key keeps scraps of TeX
        name = folded(written)
        alike = self.holding(written) or self.block(parsed(written))
        rows = {at for at in alike if folded(authors.names[at]) == name}
        return sorted(rows if row is None else rows | {row})

    def holding(self, written: str) -> list[int]:
        """The rows whose names hold every part of this one, which needs more than initials."""
        if not (keys := [("word", word) for word in _words_of(written)]):
            return []
        parts, names = set(name_words(folded(written))), self._authors.names
        fewest = self._rows(keys[self._count(keys).argmin()])
        return [row for row in fewest if parts <= _parts_of(names[row])]

    def surnamed(self, written: str) -> list[int]:
        """Also those whose names end in these words, unless the source parts them otherwise."""
        if not (words := name_words(folded(written))):
            return []

        def is_theirs(row: int) -> bool:
            name = self.name(row)
            whole = name_words(" ".join([*name.given[1:], name.surname]))
            return name_words(name.surname) == words or (
                len(words) > 1
                and whole[-len(words) :] == words
                and name_words(self._stated_family(row)) in (words, ())
            )

        return [*filter(is_theirs, self._rows(("last", words[-1])))]

    def family(self, row: int) -> str:
        """Folded, and as the source gives it where the name leaves a doubt."""
        name = self.name(row)
        is_in_doubt = len(name.given) > 1 and len(name.given[-1]) > 1
        return (is_in_doubt and self._stated_family(row)) or name.surname

    def block(self, name: Name) -> list[int]:
        """The rows with this first initial and surname."""
        return self._rows(("block", *name.block))

    def fitting(self, name: Name) -> list[int]:
        """The rows whose names one person could sign beside this one."""
        return [row for row in self.block(name) if self.name(row).fits(name)]

    def block_weights(self, names: Sequence[Name]) -> Weights:
        sizes = self._count(("block", *name.block) for name in names).tolist()
        return np.array([1 / math.sqrt(size) if size else 0.0 for size in sizes])

    def bearers(self, names: Sequence[Name], besides: int = 0) -> Weights:
        """How many authors would have each name if first names and surnames met by chance."""
        first = self._count(("first", name.given[0] if name.given else "") for name in names)
        last = self._count(("surname", name.surname) for name in names)
        [n_authors] = self._count([("first", "")]).tolist()
        bearers: Weights = (first - besides).clip(0) * (last - besides).clip(0) / max(n_authors, 1)
        return bearers

    def is_rare(self, name: Name) -> bool:
        """Whether a second person is unlikely to have this full name."""
        n_authors = self._authors.keys.count
        if n_authors < FEWEST_AUTHORS or len("".join(name.given[:1]).partition("-")[0]) < 2:
            return False
        if self.bearers([name], besides=1)[0] >= RARE_BEARERS:
            return False
        rows = self._rows(("last", name.block[1]))[:MOST_COMPARED]
        return len({self.name(row).initial for row in rows}) <= max(3, RARE_SURNAME * n_authors)

    def namesakes(self, rows: Rows) -> Weights:
        """How many other people each of these authors may stand for: with an id, none."""
        bearers = self.bearers([*map(self.name, rows.tolist())], besides=1)
        return np.where([*map(self.has_id, rows.tolist())], 0.0, bearers)

    def hint(self, written: str) -> str:
        """A sentence with the names that come near, or nothing."""
        near = ", ".join(map(repr, self._near(written[:200])))
        return f" These come near: {near}." if near else ""

    def _stated_family(self, row: int) -> str:
        stated = self._authors.as_written(row)
        return folded(stated.get("family") or stated.get("literal") or "")

    def _near(self, written: str) -> list[str]:
        """Names like this one, looked for among like surnames, with either word as the surname."""
        authors, whole = self._authors, folded(written)
        words = {parsed(written).surname, whole.partition(" ")[0], whole}
        likely = {self.name(row).surname for word in words for row in self._starting_like(word)}
        surnames = {s for word in words for s in difflib.get_close_matches(word, likely)}
        alike = {
            _in_any_order(authors.names[row]): plain_name(authors.names[row])
            for surname in sorted(surnames)
            for row in self._rows(("surname", surname))[:MOST_COMPARED]
            if authors.papers.length(row)
        }
        nearest = difflib.get_close_matches(_in_any_order(written), alike, NEAR_MATCHES, 0.4)
        return [alike[name] for name in nearest]

    def _starting_like(self, word: str) -> list[int]:
        """Authors whose surnames share its first letter, or more letters if those are too many."""
        keys = [("start", word[:length]) for length in range(1, LONGEST_START + 1)]
        n_too_common = np.count_nonzero(self._count(keys[:-1]) > MOST_COMPARED)
        return self._rows(keys[n_too_common])[:MOST_COMPARED]

    def _rows(self, key: Key) -> list[int]:
        return sorted(self._postings.holding(_term(key))[0].tolist())

    def _count(self, keys: Iterable[Key]) -> Counts:
        terms, places = np.unique(np.fromiter(map(_term, keys), np.int64), return_inverse=True)
        return self._postings.holders(terms)[places]


def _keys_of(written: str) -> set[Key]:
    keys: set[Key] = {("word", word) for word in _words_of(written)}
    if (name := parsed(written)).surname:
        keys |= {("block", *name.block), ("surname", name.surname), ("last", name.block[1])}
        keys |= {("start", name.surname[:length]) for length in range(1, LONGEST_START + 1)}
        # An initial counts all first names that begin with it, and "" counts all.
        keys |= {("first", start) for start in ("", name.initial, *name.given[:1])}
    return keys


@lru_cache(maxsize=1 << 15)
def _term(key: Key) -> int:
    """Of 64 bits, so that two of a large library's keys all but never share one."""
    digest = hashlib.blake2b("\0".join(key).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def _in_any_order(written: str) -> str:
    return " ".join(sorted(folded(written).split()))


def _parts_of(written: str) -> set[str]:
    """With the initials, so that "E. Name" finds a full given name."""
    parts = name_words(folded(written))
    return {*parts, *(part[0] for part in parts[:-1])}


def _words_of(written: str) -> set[str]:
    return {part for part in name_words(folded(written)) if len(part) > 1 or not part.isascii()}
