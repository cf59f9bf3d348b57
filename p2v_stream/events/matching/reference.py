"""What a written reference says, in whichever style it is written.

Nothing marks where a title starts or ends, so every piece between two punctuation marks that is
not a name may start one.
"""

import re
from functools import cached_property
from itertools import takewhile

import regex

from p2v_stream.events.ids import preprint_of
from p2v_stream.events.matching.pieces import INITIALS, NAME_WORD, YEARS, pieces_of
from p2v_stream.events.matching.words import key, surname_key, words_of
from p2v_stream.events.matching.work import (
    DISTINCT_TITLE,
    OPENING_KEY,
    TITLE_KEY,
    opening_key,
    page_key,
    place_keys,
    title_key,
    volume_key,
)
from p2v_stream.events.patterns import lazy
from p2v_stream.events.public_ids import public_ids_in, without_ids

LONGEST_REFERENCE = 2000  # characters that are looked at
MOST_STARTS = 30
MOST_IDS = 8

_WEB_OF_SCIENCE = lazy(
    rf"(?:(?P<author>[^,]{{1,60}}), )?(?P<year>{YEARS}), (?P<source>.*?)"
    r"(?:, V(?P<volume>[A-Z]?\d\w*)[^,]*)?"
    r"(?:, (?:[Pp](?=[A-Za-z]{0,3}\d)|ARTN |UNSP )(?P<page>\w+)[^,]*)?(?:, DOI\b.*)?"
)
_YEAR = lazy(rf"(?<![\w./–-])(?<!p\. )(?<!:)({YEARS})[a-z]?(?![\w–-]|\.\d)")
_BRACKETED_YEAR = lazy(rf"\((?:[A-Z][a-z.]+ )?({YEARS})[a-z]?(?:, [A-Z][a-z]+[ \d]*)?\)")
_PAGE = r"(?P<page>[A-Za-z]{0,2}\d+[A-Za-z]?\d*)"
_LISTED_PLACE = lazy(  # as Scopus writes it
    rf"(?:, (?P<volume>\d+)[^,]{{0,12}}(?:, [^,]{{1,12}})??)?"
    rf"(?:, (?:pp?\.|art\. no\.) {_PAGE}[^,]*)?, \({YEARS}\)"
)
_PLACE = lazy(
    r"(?<![\w.–-])(?<![Nn]o\. )[A-E]?(?P<volume>\d+)"
    r"(?: ?\([^()]{1,20}\)|\.\d\d?|,? (?:[Nn]o|[Ii]ssue)\.? [\d–-]+|, [\d–-]+(?=, p))?"
    rf"(?:[,: ]|\. )+(?:(?:pp?|art\. no|[Aa]rticle)\.? ?)?{_PAGE}(?:[–-]\w+)?(?![\w(]|\.\d)"
)
_ONLY_PAGE = lazy(rf"\b(?:pp?\.|pages) ?{_PAGE}")
_MAY_HOLD_ID = lazy(r"/|\d{5}|\d\.\d{4}|\d-\d{3}-|[Dd][Oo][Ii]|PMID|pmid|WOS:|pub |s2\.0")
_HYPHEN = lazy("[\u2010\u2011]")
_TEX_ACCENT = lazy(r"""\\["'`^~=.]|[{}]""")
_UNITS = frozenset({"p", "pp", "vol", "no", "pages"})
_LABEL = lazy(r"^\W*(?:\d{1,3}[\].)] *)?")
_ANONYMOUS = lazy(r"\[?Anon(?:ymous)?\b\]?", regex.IGNORECASE)
_SURNAME_FIRST = lazy(
    rf"(?P<surname>{NAME_WORD}(?: (?:{NAME_WORD}|[ey])){{0,3}}?)(?: Jr\.?)?,? "
    rf"(?P<initials>{INITIALS})(?:[.,;:]|$| (?:et al|and|Jr|&|\(|\d))"
)
_END_OF_NAME = lazy(r"[,;:(“\"\d]| (?:and|&|et al)\b|(?<=\p{L}{2})\.")


class Reference:
    """
    >>> cited = Reference("Beta AC, Delta G. Moss on walls. J Walls. 2019;3(1):12-9. doi:10.1/A")
    >>> cited.ids, cited.surnames, cited.years, cited.volume, cited.page, cited.title
    (['10.1/a'], ['beta'], [2019], '3', '12', 'mossonwalls')
    """

    def __init__(self, text: str) -> None:
        if len(text) > LONGEST_REFERENCE:  # a long list of authors, most likely
            text = f"{text[:200]}, {text[200 - LONGEST_REFERENCE :]}"
        text = " ".join(text.split())
        may_hold_id = _MAY_HOLD_ID.search(text)
        found = (preprint_of(id) or id for id in (public_ids_in(text) if may_hold_id else ()))
        self.ids = list(dict.fromkeys(found))[:MOST_IDS]
        self.volume = self.page = self.initial = ""
        self._has_initials_last = False
        self.surnames: list[str] = []  # what the first author's may be, the likeliest first
        terse = _WEB_OF_SCIENCE.fullmatch(text.rstrip(" .,;"))
        self.is_terse = bool(
            terse and (terse["source"].count(",") < 2 or terse["source"].isupper())
        )
        if terse and self.is_terse:
            self.years = [int(terse["year"])]
            self._read_author(terse["author"] or "")
            self._keep_place(terse)
            self.pieces = pieces_of(terse["source"], has_names=False)
        else:
            text = _HYPHEN.sub("-", without_ids(text) if may_hold_id else text)
            text = _LABEL.sub("", _TEX_ACCENT.sub("", text))
            self.years = _years(text)
            self._read_author(text)
            self._read_place(text)
            self.pieces = pieces_of(_ANONYMOUS.sub("", text), has_names=True)
        self.starts = [at for at, piece in enumerate(self.pieces) if not piece.is_name]
        del self.starts[MOST_STARTS:]

    @cached_property
    def last_start(self) -> int:
        """A title starts no later than the first piece that is surely no list of names."""
        longer = (at for at in self.starts if len(self.pieces[at].words) > 3)
        return next((at for at in longer if not self.pieces[at].may_be_name), len(self.pieces))

    @cached_property
    def title(self) -> str:
        """A guess, which stops at the first comma or full stop."""
        return "".join(piece.letters for piece in self.pieces[slice(*self.title_span)])

    @cached_property
    def source(self) -> list[str]:
        """The words that may name the venue."""
        first, stop = self.title_span
        pieces = self.pieces[first if self.is_terse or not self.has_title else stop :]
        words = (word for piece in pieces for word in piece.words)
        return [word for word in words if word.isalpha() and word not in _UNITS]

    @cached_property
    def has_title(self) -> bool:
        """Many styles give only a journal, a volume and a page."""
        if not (self.volume or self.page):
            return bool(self.title)
        first, stop = self.title_span
        count = sum(len(piece.words) for piece in self.pieces[first:stop])
        is_long = count > 2 or (len(self.title) > 4 and not self.title.isascii())
        venue = takewhile(lambda piece: piece.letters not in _UNITS, self.pieces[stop:])
        venue = takewhile(lambda piece: piece.letters != self.volume, venue)
        return not self.is_terse and is_long and any(not piece.is_name for piece in venue)

    @cached_property
    def names(self) -> set[str]:
        pieces = [] if self.is_terse else self.pieces[: self.last_start]
        words = (word for piece in pieces for word in piece.words if len(word) > 1)
        return {*self.surnames, *map(surname_key, words)}

    def keys(self) -> set[int]:
        """A paper that it could match has one of these."""
        keys: set[int] = set()
        year = self.years[0] if self.years else 0
        for surname in self.surnames:
            keys.update(place_keys(surname, year, self.volume, self.page))
        for start in self.starts:
            if start > self.last_start:
                break
            letters = ""
            for piece in self.pieces[start:]:
                is_opening = len(letters) < OPENING_KEY
                letters += piece.letters
                keys.update(title_key(letters, year) for year in self.years or [0])
                keys.update(opening_key(name, letters) for name in self.surnames * is_opening)
                if len(letters) >= TITLE_KEY:
                    break
        return keys

    def work_keys(self) -> list[int]:
        """References that share one of these four cite the same work. 0 stands for none."""
        ids = [key("id", id) for id in self.ids]
        surname, year = self.surnames[:1], self.years[:1]
        place = text = 0
        if self.page and year and (surname or self.volume):
            # So many works start on a first page, or in a book, that more must agree.
            is_clear = surname and self.volume and self.page != "1"
            more = "" if is_clear else (self.initial, self.source)
            place = key("place", surname, year, self.volume, self.page, more)
        if self.is_terse:
            is_vague = not surname and len(self.title) < TITLE_KEY
            if not (place or ids or is_vague):
                text = key("terse", surname, self.initial, year, self.volume, self.source)
        elif self.has_title and (
            (surname and year) or len(self.title) >= (OPENING_KEY if year else DISTINCT_TITLE)
        ):
            is_clear = self._has_initials_last or len(self.title) >= OPENING_KEY
            text = key("text", surname if is_clear else self.pieces[0].letters, year, self.title)
        elif not place and year:
            text = key("whole", [piece.letters for piece in self.pieces])
        first, second, *_ = *ids, 0, 0
        return [first, second, place, text]

    @cached_property
    def title_span(self) -> tuple[int, int]:
        stop = first = self._after_names()
        while stop < len(self.pieces) and not self.pieces[stop].is_last_of_title:
            stop += 1
        return first, stop + 1

    def _after_names(self) -> int:
        """Unless initials follow each surname, only their place shows which pieces are names."""
        if self.is_terse or not self.starts:
            return 0
        has_initials_first = len(self.pieces[0].letters) == 1
        for at in self.starts:
            piece, before = self.pieces[at], self.pieces[max(at - 1, 0)]
            follows_initial = len(before.words[-1]) == 1 and before.mark.strip() == "."
            if self._has_initials_last:
                is_listed = piece.mark == "," and any(
                    after.has_initial for after in self.pieces[at + 1 :][:1]
                )
            else:
                is_open = not at or (before.mark == "," and before.may_be_name)
                is_listed = follows_initial or (is_open and not has_initials_first)
            if not (piece.may_be_name and is_listed):
                return at
        return self.starts[0]

    def _read_author(self, text: str) -> None:
        if _ANONYMOUS.match(text):
            return
        words = _END_OF_NAME.split(text[:200], maxsplit=1)[0].split()
        names = [word for word in words if len(word.strip(".")) > 1 and not word.endswith(".")]
        if match := _SURNAME_FIRST.match(text[:200]):
            likely, self.initial = [match["surname"]], words_of(match["initials"])[0][0]
            last = words[-1] if words else ""
            # "Alpha C. Beta, Moss" starts as "Beta A. Moss, walls" does.
            if (
                2 < len(words) < 5
                and last in names
                and last not in likely[0]
                and not last.isupper()
            ):
                likely, self.initial = [*likely, last], ""
            self._has_initials_last = True
        elif len(words) < 6:
            is_initial = len(words) > 1 and words[0][1:2] == "." and words[0][0].isalpha()
            self.initial = words_of(words[0])[0][0] if is_initial else ""
            # Web of Science puts the surname first also where it has the given name in full.
            likely = names[:1] + names[-2:-1] if self.is_terse else names[-1:]
        else:
            likely = []
        self.surnames = list(dict.fromkeys(filter(None, map(surname_key, likely))))

    def _read_place(self, text: str) -> None:
        listed = [m for m in _LISTED_PLACE.finditer(text) if m["volume"] or m["page"]]
        undated = _BRACKETED_YEAR.sub(" ", text)
        if self.years:
            undated = re.sub(rf"(?<![\w:–-]){self.years[0]}(?![\d–-])", " ", undated, count=1)
        if places := listed or list(_PLACE.finditer(undated)):
            self._keep_place(places[-1])
        elif page := _ONLY_PAGE.search(text):
            self.page = page_key(page["page"])

    def _keep_place(self, match: "regex.Match[str]") -> None:
        self.volume, self.page = volume_key(match["volume"] or ""), page_key(match["page"] or "")


def _years(text: str) -> list[int]:
    """One in brackets is the work's. Otherwise any may be, as a title may hold one too."""
    bracketed = _BRACKETED_YEAR.findall(text)
    cited = re.findall(rf"[.,;] ({YEARS})[a-z]?(?: [A-Z][a-z]{{2}}[ \d]*)?(?:[;.,]|$)", text)
    years = bracketed[::-1] or [*cited, *_YEAR.findall(text)]
    return list(dict.fromkeys(map(int, years)))[:3]
