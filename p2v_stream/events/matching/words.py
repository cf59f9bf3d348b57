"""Titles, names and venues in forms that survive the ways in which they are written."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from p2v_stream.events.patterns import lazy

_WORD = lazy(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_PLAIN = re.compile(r"[A-Za-z0-9 ]*")
_UNSEEN = lazy(r"""</?[a-z]{1,6}>|\\["'`^~=.]|[{}'’]|(?<=[\p{Latin}\p{Greek}])\p{M}+|\p{Cf}""")
_UNDECOMPOSED = str.maketrans("øłđð\u0131", "olddi") | {ord("æ"): "ae", ord("œ"): "oe"}
_UMLAUT = re.compile(r"(?<=[aou])e")
_JOINING = frozenset({"a", "an", "and", "for", "in", "of", "on", "the", "to"})


def words_of(text: str) -> list[str]:
    """
    >>> words_of("CO<sub>2</sub> & Gödel’s <i>walls</i>")
    ['co2', 'and', 'godels', 'walls']
    """
    if _PLAIN.fullmatch(text):  # as most pieces of a reference are
        return text.lower().split()
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).casefold().translate(_UNDECOMPOSED)
    text = _UNSEEN.sub("", text.lower()).replace("&amp;", "&").replace("&", " and ")
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def telling(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in _JOINING]


@lru_cache(maxsize=1 << 14)
def surname_key(surname: str) -> str:
    """Its end, as what comes before may be taken for a given name or be run into it.

    >>> {surname_key(name) for name in ("van den Müller", "VANDENMULLER", "Beta-Mueller")}
    {'uller'}
    """
    return _UMLAUT.sub("", "".join(words_of(surname)[-1:]))[-5:]


def abbreviates(short: Sequence[str], full: Sequence[str]) -> bool:
    """
    >>> abbreviates(["eur", "j", "res"], ["european", "journal", "of", "research"])
    True
    >>> abbreviates(["j", "walls"], ["journal", "of", "stones"])
    False
    """
    if not (short := [word for word in telling(short) if word.isalpha()]):
        return False
    starts = sum(any(whole.startswith(word) for whole in full) for word in short)
    rest = iter("".join(full))
    return starts > 0.6 * len(short) or all(letter in rest for letter in "".join(short))


def key(*parts: object) -> int:
    """The same in every process, as keys are stored. It is never 0."""
    text = "\0".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) >> 1 or 1
