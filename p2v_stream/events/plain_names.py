"""Authors' names without TeX. The library keeps them as they were written."""

import re
import unicodedata
from functools import lru_cache

from p2v_stream.events.tex import without_tex

LONGEST_DECODED = 200  # characters; what is longer is no name, and slow to decode

_UMLAUT = re.compile(r'(?<=[A-Za-z])"(?=[aou])')  # as German TeX writes it
_TEX = re.compile(rf"[\\{{}}~]|{_UMLAUT.pattern}")
_SLIPS = re.compile(r"\\a(?=['`=])|(?<=\\)I\b")  # \a' for \', and \I for the dotless \i


def plain_name(written: str) -> str:
    r"""
    >>> plain_name(r"J.L.F.~Barb\'on"), plain_name(r"Mirjam Cveti\v{c}")
    ('J.L.F. Barbón', 'Mirjam Cvetič')
    >>> plain_name('J"org "Jo" M"uller')
    'Jörg "Jo" Müller'
    """
    return (
        _decoded(written) if len(written) <= LONGEST_DECODED and _TEX.search(written) else written
    )


@lru_cache(maxsize=1 << 14)
def _decoded(written: str) -> str:
    text = _SLIPS.sub(lambda slip: "i" if slip[0] == "I" else "\\", written)
    text = without_tex(_UMLAUT.sub(r'\\"', text))
    text = unicodedata.normalize("NFC", re.sub(r"[\\{}]", "", text))
    return " ".join(text.split()) or written
