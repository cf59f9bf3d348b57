"""Titles and abstracts as plain text."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from p2v_stream.events.text import CLOSING_TAG, UNSEEN, unescape

_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>"""
_ENTITY = re.compile(r"&(?:amp;)*(?:#\d+;?|#?\w+;)")  # with no semicolon, "S&GT" is plain text
_BLOCK_TAG = re.compile(
    rf"</?(?:jats:)?(?:p|sec|title|br|hr|list|list-item|[ou]l|li|div|h\d|table|t[dhr]|tbody|img"
    rf"|blockquote|abstract|abstracttext|copyrightinformation){_ATTRIBUTES}",
    re.I,
)
_INLINE_TAG = re.compile(
    rf"</?(?:[a-z]+:[\w-]+|[abiu]|font|em|strong|su[bp]|inf|scp?|tt|span|italic|bold){_ATTRIBUTES}",
    re.I,
)
_ANY_TAG = re.compile(rf"</?([A-Za-z][\w-]*){_ATTRIBUTES}")
_CLOSED = re.compile(r"</([\w-]+)>")
# Publishers give a formula in TeX and again in MathML, and may wrap the TeX in a whole document.
_MATHML = r"<(?:mml:)?math\b(?:(?!<(?:mml:)?math\b).)*?</(?:mml:)?math>"
_BESIDE_TEX = re.compile(
    rf"(?<=tex-math>)\s*{_MATHML}|{_MATHML}\s*(?=<(?:jats:)?tex-math)"
    r"|<(?:mml:)?annotation\b[^<]*</(?:mml:)?annotation>"
    r"|\\documentclass[^<]{0,1000}?\\begin\{document\}|(?<=\$)\\end\{document\}",
    re.DOTALL,
)


def one_line(text: str | None) -> str:
    return unicodedata.normalize("NFC", " ".join((text or "").split()))


def without_markup(text: str | None) -> str:
    """
    >>> without_markup("<jats:p>CO<sub>2</sub> &amp; x<y</jats:p><jats:p>S&GT</jats:p>")
    'CO2 & x<y S&GT'
    >>> without_markup("&lt;p&gt;Moss &amp;amp; fern&lt;/p&gt;"), without_markup("A &lt;p&gt; tag")
    ('Moss & fern', 'A <p> tag')
    """
    bare = _ENTITY.sub(lambda entity: unescape(entity[0]), _without_tags(text or ""))
    return one_line(_without_tags(bare) if CLOSING_TAG.search(bare) else bare)


def _without_tags(text: str) -> str:
    """An unknown tag goes only if it is closed, as "List<T>" is no markup."""
    if "<" not in text:
        return text
    text = _INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", UNSEEN.sub(" ", _BESIDE_TEX.sub("", text))))
    closed = {*_CLOSED.findall(text)}
    return _ANY_TAG.sub(lambda tag: "" if tag[1] in closed else tag[0], text)


def uninverted(index: Mapping[str, Sequence[int]] | None) -> str:
    """
    >>> uninverted({"be": [1, 3], "to": [0, 2]})
    'to be to be'
    """
    placed = sorted(
        (int(place), word) for word, places in (index or {}).items() for place in places
    )
    return " ".join(word for _, word in placed)
