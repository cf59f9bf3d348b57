"""TeX in titles and abstracts, as text and MathML for the page.

The result is a tree, never markup, so that nothing in a title can become HTML.
"""

import html
import re
import unicodedata
from contextlib import suppress
from typing import Annotated, Any
from xml.etree.ElementTree import Element

from fastapi import APIRouter
from latex2mathml.converter import convert_to_element
from pydantic import Field

from p2v_stream.events.tex import without_tex
from p2v_stream.web.models import Body

Node = str | tuple[str, dict[str, str], list[Any]]  # text, or a tag, its attributes and its nodes

MOST_TEXTS, LONGEST_TEXT, LONGEST_FORMULA = 50, 10_000, 500

_PRICE = r" ?\d[^$\\^_={}]*?(?:\s[a-z]{2}|\$\d)"
_GROUP = r"\{(?:[^{}$]|\{[^{}$]*\})*\}"
_SCRIPT = rf"[_^](?:{_GROUP}|\\[a-zA-Z]+|(?:\d++|[*+-]|[a-zA-Z](?![a-zA-Z]))(?!\.[a-z]))"
_ORNATE = r"\{\\(?:cal|Bbb) \w\}|\\(?:cal|Bbb|math\w+) ?\{\w\}"
_FORMULA = re.compile(
    r"https?://\S+|\\\$"  # which hold none
    r"|\$\$(?P<displayed>[^$]+)\$\$"
    rf"|\$(?!{_PRICE})(?P<inline>(?:\\.|[^$\\])+)\$"
    r"|\\\((?P<bracketed>.{1,500}?)\\\)|\\\[(?P<set_off>.{1,500}?)\\\]"
    # Authors often leave the dollars out, as in AdS_5 and {\cal N}=4.
    rf"|(?P<bare>(?<=[^\s_^])(?:{_SCRIPT})+|{_ORNATE})",
    re.DOTALL,
)
_DEFINITION = re.compile(r"\\(def|(re)?new(command|environment)|Declare)")  # may expand without end
_STAND_INS = re.compile("([\U000f0000-\U000ffffd])")  # characters for private use
# Links, colours, sizes and styles are left out.
_ATTRIBUTES = {
    *("accent", "accentunder", "displaystyle", "fence", "form", "largeop", "linethickness"),
    *("mathvariant", "movablelimits", "separator", "stretchy"),
}
# MathML Core has no fonts, but Unicode has their letters. A few go by an older name.
_ALPHABETS = {
    "bold": ["MATHEMATICAL BOLD"],
    "bold-italic": ["MATHEMATICAL BOLD ITALIC"],
    "script": ["MATHEMATICAL SCRIPT", "SCRIPT"],
    "double-struck": ["MATHEMATICAL DOUBLE-STRUCK", "DOUBLE-STRUCK"],
    "fraktur": ["MATHEMATICAL FRAKTUR", "BLACK-LETTER"],
}
_OLD_FONT = re.compile(r"\\(cal|Bbb|frak)(?![a-zA-Z])")
_NEW_FONTS = {"cal": r"\mathcal", "Bbb": r"\mathbb", "frak": r"\mathfrak"}

router = APIRouter(include_in_schema=False)


class FormulaTexts(Body):
    texts: list[Annotated[str, Field(max_length=LONGEST_TEXT)]] = Field(max_length=MOST_TEXTS)


@router.post("/formulas", response_model=None)
def formulas(body: FormulaTexts) -> list[list[Node]]:
    return list(map(typeset, body.texts))


def typeset(text: str) -> list[Node]:
    r"""A formula that cannot be read stays as it is written.

    >>> typeset(r"K\"ahler $x$ for $5 or $6")
    ['Kähler ', ('math', {}, [('mrow', {}, [('mi', {}, ['x'])])]), ' for $5 or $6']
    """
    found: dict[str, Node] = {}

    def set_aside(match: re.Match[str]) -> str:
        if match.lastgroup is None:
            return match[0]
        found[stand_in := chr(0xF0000 + len(found))] = _formula(match[match.lastgroup]) or match[0]
        return stand_in

    prose = _FORMULA.sub(set_aside, _STAND_INS.sub("", text))
    if "\\" in prose:
        with suppress(Exception):  # broken TeX fails in many ways, and then stays as written
            prose = without_tex(prose)
    return [found.get(piece, piece) for piece in _STAND_INS.split(prose) if piece]


def _formula(tex: str) -> Node | None:
    if len(tex) > LONGEST_FORMULA or _DEFINITION.search(tex):
        return None
    try:
        base = "{}" * tex.lstrip().startswith(("_", "^"))
        return _node(convert_to_element(base + _OLD_FONT.sub(lambda m: _NEW_FONTS[m[1]], tex)))
    except Exception:  # the converter's errors have no common base
        return None


def _node(element: Element) -> Node:
    attributes = {name: value for name, value in element.items() if name in _ATTRIBUTES}
    text = html.unescape(element.text or "")
    if alphabets := _ALPHABETS.get(attributes.get("mathvariant", "")):
        text = "".join(_letter(character, alphabets) for character in text)
        del attributes["mathvariant"]
    return element.tag, attributes, [text] if text else list(map(_node, element))


def _letter(character: str, alphabets: list[str]) -> str:
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    for alphabet in alphabets:
        with suppress(KeyError):
            return unicodedata.lookup(f"{alphabet} {name}")
    return character
