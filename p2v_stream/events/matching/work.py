"""What matching needs of a paper."""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any

from p2v_stream.events.made_ids import is_made
from p2v_stream.events.matching.words import key, surname_key, words_of
from p2v_stream.events.names import Name
from p2v_stream.events.public_ids import PMID, is_database_id, issuer_of

DISTINCT_TITLE = 30  # letters, from which on few works share a title
TITLE_KEY = 48  # letters
OPENING_KEY = 12  # letters of a title that go with its first author
LONGEST_TITLE = 1000  # characters that are looked at
AUTHORS_COMPARED = 10

_SUBTITLE = re.compile(r":|[.?!] |;? \[| [-–—]+ |—")
_NUMBER = re.compile(r"[a-z]{0,2}\d[a-z0-9]*")


class IdRank(IntEnum):
    """Of two copies, the one whose id ranks higher keeps it."""

    MADE = 0
    DATABASE = 1
    DOI = 2
    OWN = 3  # the user's, or a service's by which its other records cite it


class Work:
    """`record` is a paper's stored fields, and `ids` are all its ids, with its own first."""

    def __init__(self, record: Mapping[str, Any], ids: Sequence[str] = ()) -> None:
        self.record, self.ids = record, ids
        self._title: str = record.get("title", "")[:LONGEST_TITLE]
        self.words = words_of(self._title)
        self.letters = "".join(self.words)
        self.year = int(record.get("published", "0")[:4])
        self.volume = volume_key(record.get("volume", ""))
        self.issue = volume_key(record.get("issue", ""))
        self.page = page_key(record.get("pages", ""))
        self._authors = [a.get("name", "") for a in record.get("authors", [])[:AUTHORS_COMPARED]]
        first = Name.of(self._authors[0][:200] if self._authors else "")
        self.surname, self.initial = surname_key(first.surname), first.initial

    @cached_property
    def main_title(self) -> str:
        return "".join(words_of(_SUBTITLE.split(self._title)[0]))

    @cached_property
    def openings(self) -> set[str]:
        """The letters before each subtitle or bracketed translation."""
        return {
            "".join(words_of(self._title[: m.start()])) for m in _SUBTITLE.finditer(self._title)
        }

    @cached_property
    def names(self) -> set[str]:
        """Given names too, as some lists have the two the wrong way round."""
        return _name_keys(self._authors)

    @cached_property
    def surnames(self) -> set[str]:
        return {surname_key(Name.of(name[:200]).surname) for name in self._authors} - {""}

    @cached_property
    def first_author(self) -> set[str]:
        """As `names`, of the first author alone."""
        return _name_keys(self._authors[:1])

    @cached_property
    def venue(self) -> list[str]:
        return words_of(self.record.get("venue", "")[:LONGEST_TITLE])

    @cached_property
    def issued(self) -> dict[str, set[str]]:
        return by_issuer(self.ids)

    @cached_property
    def id_rank(self) -> IdRank:
        own = self.ids[0]
        if is_made(own, self.record.get("title", "")):
            return IdRank.MADE
        if is_database_id(own) or PMID + own in self.ids:
            return IdRank.DATABASE
        return IdRank.DOI if issuer_of(own) == "doi" else IdRank.OWN

    def keys(self) -> list[int]:
        """A reference that could match has one of these among its own."""
        keys = [title_key(self.letters, self.year)] if self.letters else []
        if self.surname:
            keys += place_keys(self.surname, self.year, self.volume, self.page)
            if self.volume and self.page:
                keys += place_keys(self.surname, self.year, "", self.page)
            if self.letters:
                keys.append(opening_key(self.surname, self.letters))
        return keys


def _name_keys(names: list[str]) -> set[str]:
    return {surname_key(word) for name in names for word in words_of(name[:200]) if len(word) > 1}


def title_key(letters: str, year: int) -> int:
    return key("title", letters[:TITLE_KEY], year if len(letters) < DISTINCT_TITLE else "")


def opening_key(surname: str, letters: str) -> int:
    return key("opening", surname, letters[:OPENING_KEY])


def place_keys(surname: str, year: int, volume: str, page: str) -> list[int]:
    if not volume:
        return [key("page", surname, year, page)] if page else []
    return [key("volume", surname, year, volume), *[key(surname, volume, page)] * bool(page)]


def volume_key(volume: str) -> str:
    """Physics writes a journal's series before the number, or else with the journal."""
    number = re.search(r"[1-9]\d*", volume)
    return number[0] if number else ""


def page_key(pages: str) -> str:
    """
    >>> page_key("pp. S34-S43"), page_key("e0123"), page_key("012"), page_key("xii")
    ('s34', '123', '12', '')
    """
    number = _NUMBER.search(pages.lower())
    return number[0].removeprefix("e").lstrip("0") if number else ""


def by_issuer(ids: Iterable[str]) -> dict[str, set[str]]:
    issued: dict[str, set[str]] = {}
    for id in ids:
        if issuer := issuer_of(id):
            issued.setdefault(issuer, set()).add(id)
    return issued


def ids_conflict(ours: Mapping[str, set[str]], theirs: Mapping[str, set[str]]) -> bool:
    return any(ours[issuer].isdisjoint(theirs[issuer]) for issuer in ours.keys() & theirs.keys())
