"""Ids for records that have none. Libraries hold them, so the way to make one never changes."""

import hashlib
import re

from p2v_stream.events.names import fold_name

_MADE = re.compile(r".+-[0-9a-f]{10}(?:~[0-9a-f]{6})?")


def made_id(text: str, first_author: str, published: str) -> str | None:
    """The same for one paper in any format, whatever its case, accents and punctuation.

    >>> made_id("Café strings", "Alpha Beta", "2019-09")
    'beta-2019-0ef13602ed'
    """
    if not (letters := fold_name(text.replace(",", " ")).replace(" ", "").replace("-", "")):
        return None
    surname = fold_name(first_author).rpartition(" ")[2]
    return "-".join(filter(None, [surname[:40], published[:4], _digest(letters)[:10]]))


def variant_of(id: str, details: str) -> str:
    """For a second work with the same title, first author and year."""
    return f"{id}~{_digest(details)[:6]}"


def is_made(id: str, title: str) -> bool:
    """Whether this id was made from this title."""
    if not looks_made(id):
        return False
    return id.partition("~")[0][-10:] == made_id(title, "", "")


def looks_made(id: str) -> bool:
    return bool(_MADE.fullmatch(id))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
