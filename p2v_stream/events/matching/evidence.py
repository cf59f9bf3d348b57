"""How well a paper fits a written reference."""

from difflib import SequenceMatcher
from enum import IntEnum
from typing import NamedTuple

from p2v_stream.events.matching.pieces import Piece
from p2v_stream.events.matching.reference import Reference
from p2v_stream.events.matching.words import abbreviates, telling
from p2v_stream.events.matching.work import (
    DISTINCT_TITLE,
    OPENING_KEY,
    TITLE_KEY,
    Work,
    by_issuer,
    ids_conflict,
)

SHORTEST_MAIN_TITLE = 20  # letters

# Works that quote another's title as part of their own.
_NOTICES = frozenset(
    {"erratum", "corrigendum", "correction", "retraction", "addendum", "comment", "comments"}
    | {"commentary", "reply", "response", "discussion"}
)


class Title(IntEnum):
    ABSENT = 0
    PART = 1  # with a subtitle more or less
    NEAR = 2  # misspelt
    WHOLE = 3


class Agreement(NamedTuple):
    """Of two papers that fit, the one with more wins. With the same, neither does."""

    title: Title
    letters: int  # of the title, where it is whole
    has_place: bool
    has_first_author: bool
    has_year: bool
    has_venue: bool


def evidence(cited: Reference, work: Work) -> Agreement | None:
    """None where the reference is not of this work."""
    title, start = _title_in(cited, work)
    gap = min((abs(year - work.year) for year in cited.years), default=0) if work.year else 0
    is_dated = bool(cited.years and work.year)
    is_first = work.surname in cited.surnames
    volume, page = _agree(cited.volume, work.volume), _agree(cited.page, work.page)
    has_place = bool(is_first and volume and page and gap <= 1)
    has_venue = abbreviates(cited.source, work.venue)
    if ids_conflict(by_issuer(cited.ids), work.issued) and not has_place:
        return None
    if title == Title.PART and not (has_venue or volume or page):
        # The parts of a series share a main title. A book has nothing else to go by.
        is_book = not (work.venue or cited.volume or cited.page) and len(cited.source) < 4
        title = title if is_book and gap == 0 else Title.ABSENT
    if not title:
        fits = is_first and is_dated and _fits_by_place(cited, work, gap, has_venue)
    elif volume is False and page is False and not (has_venue and gap == 0):
        fits = False  # the same title elsewhere, as when a conference paper becomes an article
    elif title < Title.WHOLE or len(work.letters) < DISTINCT_TITLE:
        is_unsigned = not work.names or start == 0
        is_clear = title == Title.WHOLE and len(work.letters) >= OPENING_KEY
        is_close = gap == 0 or (gap == 1 and len(work.letters) >= SHORTEST_MAIN_TITLE)
        fits = is_dated and (is_close if is_first else is_unsigned and is_clear and gap == 0)
        fits = has_place or (fits and not (page is False and not is_clear))
    elif is_first or not work.names.isdisjoint(cited.names):
        fits = gap <= 1 or (gap == 2 and (has_venue or is_first)) or bool(volume and page)
    elif not work.names or start == 0 or not cited.surnames:
        fits = gap <= 1 and (is_dated or len(work.letters) >= TITLE_KEY)
    else:
        fits = is_dated and gap == 0 and volume is not False and page is not False
    if not fits:
        return None
    letters = len(work.letters) * (title == Title.WHOLE)
    return Agreement(title, letters, has_place, is_first, is_dated and gap == 0, has_venue)


def _fits_by_place(cited: Reference, work: Work, gap: int, has_venue: bool) -> bool:
    """With its first author's surname, and no title."""
    volume, page = _agree(cited.volume, work.volume), _agree(cited.page, work.page)
    if volume is False or page is False or gap > 1:
        return False
    is_same_person = _agree(cited.initial, work.initial) is not False
    if volume and page:
        is_plain = gap == 0 and (cited.page != "1" or len(cited.volume) > 3)
        return (has_venue and is_same_person) or (is_plain and (has_venue or is_same_person))
    # A book may be cited by its series, which its chapters do not name.
    is_chapter = bool(page) and len(cited.page) > 1 and not (cited.volume or work.volume)
    is_bare = not cited.has_title and gap == 0
    return bool(volume or page) and is_bare and is_same_person and (has_venue or is_chapter)


def _agree(ours: str, theirs: str) -> bool | None:
    return ours == theirs if ours and theirs else None


def _title_in(cited: Reference, work: Work) -> tuple[Title, int]:
    """The best reading, and the piece at which it starts."""
    best = Title.ABSENT, 0
    for start in cited.starts if work.letters else ():
        if start > cited.last_start:
            break
        before = cited.pieces[start - 1].words if start else []
        if _NOTICES.isdisjoint(before[:2]) and (title := _title_at(cited.pieces[start:], work)):
            best = max(best, (title, start), key=lambda found: found[0])
    return best


def _title_at(pieces: list[Piece], work: Work) -> Title:
    letters, best = "", Title.ABSENT
    words: list[str] = []
    for piece in pieces:
        letters += piece.letters
        words += piece.words
        if letters[:OPENING_KEY] != work.letters[: min(len(letters), OPENING_KEY)]:
            break
        has_subtitle = not piece.mark.strip(" :-–—") and bool(piece.mark.strip())
        if letters == work.letters:
            return Title.PART if has_subtitle else Title.WHOLE
        is_main = letters == work.main_title and len(letters) >= SHORTEST_MAIN_TITLE
        if is_misspelling(words, letters, work):
            best = Title.NEAR
        elif is_main and not has_subtitle:
            best = Title.PART
        if len(letters) > len(work.letters):
            # Some styles put nothing between a title and its journal.
            rest = letters.removeprefix(work.letters)
            if rest != letters and work.venue and rest.startswith(work.venue[0][:4]):
                best = Title.NEAR
            break
    return best


def is_misspelling(words: list[str], letters: str, work: Work) -> bool:
    """Short words and numbers must agree, as they tell "Part I" from "Part II"."""
    if len(letters) < DISTINCT_TITLE or abs(len(letters) - len(work.letters)) > 8:
        return False
    ours, theirs = telling(words), telling(work.words)
    for kind, *places in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        one, other = "".join(ours[slice(*places[:2])]), "".join(theirs[slice(*places[2:])])
        if kind != "equal" and one != other:
            is_word = (one + other).isalpha() and min(len(one), len(other)) > 3
            if not is_word or SequenceMatcher(None, one, other).ratio() < 0.88:
                return False
    return True
