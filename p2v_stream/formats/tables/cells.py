"""What a cell means, after a spreadsheet has had it."""

import ast
import datetime
import json
import re
from contextlib import suppress
from typing import Any

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields import arxiv_id, dois_in
from p2v_stream.formats.people import given_first, names_in

_EMPTY = frozenset(
    {"na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n", "-", "–", "\u2014"}
    | {"#name?", "#ref!", "#value!", "#div/0!", "#num!"}
    | {"[no abstract available]", "[no author name available]", "[no title available]"}
)
_FORMULA = re.compile(r"""'*\s*[-=+@"]""")  # after a quote, a spreadsheet would find the formula
_LETTER = re.compile(r"[^\W\d]")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_WHOLE_FLOAT = re.compile(r"(\d+)[.,]0{1,2}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[, \xa0\u202f]\d{3})+")
_EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?[eE]\+(\d\d)")
_BETWEEN_DOIS = re.compile(r",(?=\s|10\.|https?:|doi:|W\d)")  # a DOI may hold a comma
_BETWEEN_IDS = re.compile(r"[|\n]|;(?!2-[\w#]\b)")  # old Wiley DOIs end in ";2-X"


def as_text_cell(text: str, *, is_prose: bool) -> str:
    """One line that a spreadsheet will not take for a formula, nor prose for a number or date.

    >>> as_text_cell("=1+1", is_prose=False), as_text_cell("9/11", is_prose=True)
    ("'=1+1", "'9/11")
    """
    text = " ".join(text.split())
    risky = _FORMULA.match(text) or (is_prose and text and not _LETTER.search(text))
    return f"'{text}" if risky else text


def text_in(cell: object) -> str:
    if isinstance(cell, datetime.date):
        return cell.isoformat()[:10]
    text = (
        cell.decode(errors="surrogateescape")
        if isinstance(cell, bytes)
        else ""
        if cell is None
        else str(cell)
    )
    text = text.strip().strip("\u200b\ufeff")
    if text.startswith("'") and (_FORMULA.match(text) or not _LETTER.search(text)):
        return text[1:]
    return match[1] if (match := _TEXT_FORMULA.fullmatch(text)) else text


def value_in(cell: object) -> str:
    """The text, unless it is one of the ways of writing that there is none."""
    return "" if (text := text_in(cell)).lower() in _EMPTY else text


def id_in(cell: object) -> str:
    """
    >>> id_in("1001.0"), id_in("1,001"), id_in("1.001E+03"), id_in("1001.0010")
    ('1001', '1001', '1001', '1001.0010')
    """
    text = value_in(cell)
    if match := _EXPONENT.fullmatch(text):
        if len(decimals := match[2] or "") != int(match[3]) or isinstance(cell, float):
            raise InvalidEvent(f"the id {text} was rounded as a number; keep its column as text")
        return match[1] + decimals
    if _GROUPED.fullmatch(text):
        return re.sub(r"\D", "", text)
    return match[1] if (match := _WHOLE_FLOAT.fullmatch(text)) else text


def arxiv_id_in(cell: object) -> str | None:
    """As a number, an arXiv id loses the zeros at both ends.

    >>> arxiv_id_in("704.001"), arxiv_id_in("1706.0376")
    ('0704.0010', '1706.03760')
    """
    if match := re.fullmatch(r"(\d{3,4})[.,](\d{1,5})", text := value_in(cell)):
        text = f"{match[1]:0>4}.{match[2].ljust(5 if int(match[1]) > 1500 else 4, '0')}"
    return arxiv_id(text)


def ids_in(cell: object) -> list[str]:
    """Of references that are written out in full, only the DOIs can be used.

    >>> ids_in("W1; W2"), ids_in("['a b', 7.0]"), ids_in("Beta A, 2019, J PHYS, DOI 10.1/x; Zeta")
    (['W1', 'W2'], ['a b', '7'], ['10.1/x'])
    """
    if (items := _listed(cell)) is None:
        text = value_in(cell)
        items = [item.strip() for item in _BETWEEN_IDS.split(text.strip("[]"))]
        if len(items) == 1 and not _WHOLE_FLOAT.fullmatch(text):
            items = _loosely_parted(items[0])
        if any(", " in item or (" " in item and dois_in(item)) for item in items):
            return dois_in(text)
    return list(filter(None, map(id_in, items)))


def authors_in(cell: object) -> list[Any]:
    if (items := _listed(cell)) is None:
        return names_in(value_in(cell))
    return [item if isinstance(item, dict) else given_first(str(item)) for item in items if item]


def _loosely_parted(text: str) -> list[str]:
    """By commas, or by spaces, where that leaves nothing but ids."""
    commas = _BETWEEN_DOIS.split(text) if dois_in(text) else text.split(",")
    parts = [part.strip() for part in commas]
    if len(parts) > 1:
        return [text] if any(" " in part for part in parts) else parts
    words = [word.strip("'") for word in text.split()]
    return words if all(re.search(r"\d", word) for word in words) else [text]


def _listed(cell: object) -> list[Any] | None:
    """A list as Parquet, JSON or Python holds it."""
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        # In Python, the commas that NumPy leaves out would join the items.
        for parse, text in (json.loads, cell), (ast.literal_eval, re.sub(r"'\s+'", "','", cell)):
            with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
                items = parse(text.strip())
                # As floats, arXiv ids would lose their last zeros.
                if not any(isinstance(i, float) and not i.is_integer() for i in items):
                    return list(items)
    return cell if isinstance(cell, list) else None
