"""One spelling for each way of writing an author's name."""

import unicodedata
from functools import lru_cache

import regex

_ACCENT = regex.compile(r"""\\["'`^~=.]|(?<=[\p{Latin}\p{Greek}])\p{M}+|[{}'’]""")
_PART = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:-[\p{L}\p{M}\p{N}]+)*")
_SUFFIXES = frozenset({"jr", "sr", "ii", "iii"})


@lru_cache(maxsize=1 << 16)
def fold_name(name: str) -> str:
    """Given names first, without case, accents, punctuation or a suffix.

    >>> fold_name("Müller, J.-P."), fold_name("Juan M. Maldacena, Jr.")
    ('j p muller', 'juan m maldacena')
    """
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", name).casefold())
    pieces = [_PART.findall(piece) for piece in unicodedata.normalize("NFC", bare).split(",")]
    parts = [part for piece in reversed(pieces) for part in piece]
    return " ".join([part for part in parts if part not in _SUFFIXES] or parts)


def block_of(folded: str) -> str:
    """The first initial and the surname, which all spellings of one person's name share."""
    *given, surname = folded.split(" ")
    return f"{given[0][0]} {surname}" if given else surname
