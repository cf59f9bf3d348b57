"""The graph of authors and their papers. Co-authors are never joined: papers have thousands."""

import zlib
from collections.abc import Container, Iterable
from functools import lru_cache

import numpy as np

from p2v_stream.events.names import fold_name
from p2v_stream.library.catalogue import Catalogue
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage._strings import IdMap, Strings
from p2v_stream.storage.arrays import check_rows
from p2v_stream.storage.store import Store

PAPERS_SEARCHED = 100  # for a spelling, of an author whose papers mostly give only the id

Byline = list[dict[str, str]]


def author_key(author: dict[str, str]) -> str:
    """An author is known by the id where there is one, and otherwise by the folded name."""
    return author.get("id") or fold_name(author.get("name", ""))


def author_hash(key: str) -> int:
    """Never negative, unlike a word's."""
    return zlib.crc32(key.encode()) >> 1


def names_by_key(byline: Byline) -> dict[str, str]:
    """Each author once, with the first name that is given, or an empty one."""
    names: dict[str, str] = {}
    for author in byline:
        if (key := author_key(author)) and not names.get(key):
            names[key] = author.get("name", "")
    return names


def spellings(byline: Byline) -> set[tuple[str, str]]:
    return {(author_key(author), author["name"]) for author in byline if author.get("name")}


class Authors:
    """An author's name is spelt as one of the author's present papers spells it."""

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.keys = IdMap(store, "author-keys", is_text=True)
        self.key_hashes = store.array("author-hashes", np.int32, is_text=True)
        self.names = Strings(store, "author-names", is_text=True)  # as first written or corrected
        self.name_marks = store.array("author-marks", np.uint32)  # checksums, or 0 for no name
        self.of_paper, self.papers = Ragged(store, "paper-authors"), Ragged(store, "author-papers")
        self._shrunk: set[int] = set()  # those who have lost a paper in this batch

    def write(self, paper: int, authors: Byline, former: Byline) -> bool:
        """Comes after the catalogue is written. Returns whether the list has changed."""
        before = self.of_paper[paper]
        corrected = set(before)
        rows = [self._claim(*one, corrected) for one in names_by_key(authors).items()]
        if rows != before:
            for row in before:
                self.papers.remove(row, paper)
            self.papers.append_to_each(rows, paper)
            self.of_paper[paper] = rows
            self._shrunk.update(corrected.difference(rows))
        if before and authors != former:
            lost = spellings(former) - spellings(authors)
            self.respell(row for row in before if (self.keys[row], self.names[row]) in lost)
        return rows != before

    def add_papers(self, papers: list[int], bylines: list[dict[str, str]]) -> None:
        """For papers that have had no authors. Each byline is from `names_by_key`."""
        for paper, names in zip(papers, bylines, strict=True):
            if rows := [self._claim(key, name) for key, name in names.items()]:
                self.papers.append_to_each(rows, paper)
                self.of_paper[paper] = rows

    def respell(self, rows: Iterable[int]) -> None:
        """Gives these authors the first spelling that their papers have."""

        @lru_cache(PAPERS_SEARCHED)
        def names_in(paper: int) -> dict[str, str]:
            return dict(sorted(spellings(self._catalogue[paper].get("authors", []))))

        for row in rows:
            key, papers = self.keys[row], self.papers[row][:PAPERS_SEARCHED]
            self.rename(row, next(filter(None, (names_in(one).get(key) for one in papers)), ""))

    def as_written(self, row: int) -> dict[str, str]:
        """The author in their first paper's record, with the name's parts if it gives any."""
        key, papers = self.keys[row], self.papers[row][:1]
        listed = (one for paper in papers for one in self._catalogue[paper].get("authors", []))
        return next((one for one in listed if author_key(one) == key), {})

    def sweep(self) -> list[str]:
        """Forgets the authors who have no paper left. Returns the keys of all who lost one."""
        keys = [self.keys[row] for row in sorted(self._shrunk)]
        for row in [row for row in sorted(self._shrunk) if not self.papers.length(row)]:
            self.keys.release(row)
            self.rename(row, "")
            self.key_hashes.values[row], self.papers[row] = 0, []
        self._shrunk.clear()
        self.keys.take_reused()
        return keys

    def add(self, key: str) -> int:
        """Gives a new author a row."""
        if (row := self.keys.add(key)) == len(self.names):
            for part in (self.key_hashes, self.names, self.name_marks, self.papers):
                part.grow(row + 1)
        self.key_hashes.values[row] = author_hash(key)
        return row

    def rename(self, row: int, name: str) -> None:
        self.names[row] = name
        self.name_marks.values[row] = zlib.crc32(name.encode()) | 1 if name else 0

    def check(self, n_rows: int) -> None:
        self.keys.check()
        self.names.check()
        self.of_paper.check(n_rows, len(self.keys))
        self.papers.check(len(self.keys), n_rows)
        check_rows(self.key_hashes.values, len(self.keys))

    def _claim(self, key: str, name: str, corrected: Container[int] = ()) -> int:
        if (row := self.keys.find(key)) is None:
            row = self.add(key)
            self.rename(row, name)
        elif name and name != (held := self.names[row]) and (row in corrected or not held):
            self.rename(row, name)
        return row
