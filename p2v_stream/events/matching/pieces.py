"""A written reference, cut at its punctuation into names and other pieces."""

from functools import lru_cache
from typing import NamedTuple

from p2v_stream.events.matching.words import words_of
from p2v_stream.events.patterns import lazy

YEARS = r"(?:1[6-9]|20)\d\d"
NAME_WORD = r"[\p{L}\p{M}'’-]{2,}"
_PARTICLE = r"d[aeiou]\w?|v[ao]n|l[ae]|te[nr]|[ey]"
INITIALS = r"\p{Lu}(?:[. -]{0,2}\p{Lu}){0,3}"

_PIECE = lazy(rf"([.,;:?!()\[\]\"“”]+|\s[-–—]+\s|—|(?<= ){YEARS}[a-z]?(?= [A-Z])|\u2018)")
_NAME_PIECE = lazy(
    rf"(?:(?:and|&) )?(?:(?:{_PARTICLE}|(?=\S*\p{{Lu}}){NAME_WORD}) ){{0,4}}"
    rf"-?(?!I[IV]+\b){INITIALS}(?: et al)?|et al|Jr|and|[^\p{{L}}]*|\d+[a-z]|pp?"
)
_ONLY_INITIALS = lazy(INITIALS)
_MAY_BE_NAMES = lazy(
    rf"(?:(?:\p{{Lu}}\S*|and|&|of|for|on|the|{_PARTICLE}|et|al)(?: |$)){{1,7}}"
    r"|\p{Han}{2,3}"
)


class Piece(NamedTuple):
    """Words between two punctuation marks."""

    words: list[str]
    letters: str
    mark: str  # that follows it
    is_name: bool
    may_be_name: bool

    @property
    def is_last_of_title(self) -> bool:
        return not self.mark or any(sign in self.mark for sign in '.,"”([')

    @property
    def has_initial(self) -> bool:
        return self.is_name and len(self.words) > 1 and self.letters.isalpha()


def pieces_of(text: str, has_names: bool) -> list[Piece]:
    parts = [*_PIECE.split(text), ""]
    texts, marks = [part.strip() for part in parts[::2]], parts[1::2]
    pieces: list[Piece] = []
    for piece, mark, after in zip(texts, marks, [*texts[1:], ""], strict=True):
        words, looks_like_name, may_be_name = _read_piece(piece)
        if not words:
            if pieces:
                pieces[-1] = pieces[-1]._replace(mark=pieces[-1].mark + mark)
            continue
        is_name = has_names and _is_name(piece, looks_like_name, mark, after)
        pieces.append(Piece(words, "".join(words), mark, is_name, has_names and may_be_name))
        if mark[:1].isdigit():  # a year that parts two pieces may be part of a title
            pieces.append(Piece([mark], mark, " ", True, True))
    return pieces


@lru_cache(maxsize=1 << 12)
def _read_piece(piece: str) -> tuple[list[str], bool, bool]:
    """Its words, whether it looks like a name with initials, and whether it may list names."""
    is_name = len(piece) < 60 and _NAME_PIECE.fullmatch(piece)
    return words_of(piece), bool(is_name), bool(is_name or _MAY_BE_NAMES.fullmatch(piece))


def _is_name(piece: str, looks_like_name: bool, mark: str, after: str) -> bool:
    """Or a number. "Vitamin D: a review" and "E. coli in soil" start with no name."""
    if looks_like_name:
        is_genus = len(piece) == 1 and after[:1].islower() and not after.startswith(("and", "et "))
        return not (is_genus or (mark == ":" and after[:1].islower()))
    return mark == "," and piece.count(" ") < 4 and bool(_ONLY_INITIALS.fullmatch(after))
