"""What a cell means, after a spreadsheet has had it."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.public_ids import dois_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.authors import names_in, names_on_line
from p2v_stream.formats.fields.paper import keywords_in, labels_of
from p2v_stream.formats.fields.references import references_in

_EMPTY = frozenset(
    {"na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none", "\\n", "-", "–", "\u2014"}
    | {"#name?", "#ref!", "#value!", "#div/0!", "#num!"}
    | {"[no abstract available]", "[no author name available]", "[no title available]"}
    | {"[anonymous]"}
)
_TRUE = frozenset({"true", "t", "yes", "y", "1", "x", "wahr", "vrai", "verdadero"})
_FALSE = frozenset({"false", "f", "no", "n", "0", "", "falsch", "faux", "falso"})
_ARXIV_AS_NUMBER = re.compile(r"((?:0?[7-9]|[1-4]\d)(?:0[1-9]|1[0-2]))[.,](?!0+$)(\d{1,5})")
_FORMULA = re.compile(r"""'*\s*[-=+@"]""")  # after a quote, a spreadsheet would find the formula
_LETTER = re.compile(r"[^\W\d]")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_WHOLE_FLOAT = re.compile(r"(\d+)[.,]0{1,2}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[, \xa0\u202f]\d{3})+")
_EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?[eE]\+(\d\d)")
_BETWEEN_DOIS = re.compile(r",(?=\s|10\.|https?:|doi:|W\d)")  # a DOI may hold a comma
_YEAR_OR_DOI = re.compile(r"\b(?:[12]\d{3}\b|10\.\d+/)")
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
    if isinstance(cell, bytes):
        cell = cell.decode(errors="surrogateescape")
    text = ("" if cell is None else str(cell)).strip().strip("\u200b\ufeff")
    if text.startswith("'") and (_FORMULA.match(text) or not _LETTER.search(text)):
        return text[1:]
    return match[1] if (match := _TEXT_FORMULA.fullmatch(text)) else text


def value_in(cell: object) -> str:
    """The text, unless it is one of the ways of writing that there is none."""
    return "" if (text := text_in(cell)).lower() in _EMPTY else text


def title_in(cell: object) -> str:
    """A paper may be called "None" or "Null", but not "NULL" or "#N/A"."""
    return text if (text := text_in(cell)).isalpha() and text.istitle() else value_in(cell)


def truth_in(cell: object) -> bool:
    if (text := id_in(cell).lower()) not in _TRUE | _FALSE:
        raise InvalidEvent(f"{text[:40]!r} is neither true nor false")
    return text in _TRUE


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
    if "." in text and _with_its_zeros(text) != text:
        raise InvalidEvent(
            f"the id {text} looks like an arXiv id that lost zeros as a number; keep its column "
            "as text, or give --column arxiv=COLUMN"
        )
    return match[1] if (match := _WHOLE_FLOAT.fullmatch(text)) else text


def arxiv_id_in(cell: object) -> str | None:
    """
    >>> arxiv_id_in("704.001"), arxiv_id_in("1706.0376")
    ('0704.0010', '1706.03760')
    """
    return arxiv_id(_with_its_zeros(value_in(cell)))


def cited_in(cell: object, may_be_arxiv: bool = False) -> tuple[list[str], list[str]]:
    """The ids in a list of references, and those that are written out.

    >>> cited_in("W1; W2"), cited_in("['a b', 7.0, 'Beta A, 2019']")
    ((['W1', 'W2'], []), (['a b', '7'], ['Beta A, 2019']))
    """
    if (items := items_in(cell)) is None:
        text = value_in(cell)
        items = [item.strip() for item in _BETWEEN_IDS.split(text.strip("[]"))]
        items = [part for item in items for part in _loosely_parted(item, len(items) == 1)]
        if "]|[" in text or any(map(_is_prose, items)):
            texts = references_in(text)
            # Where nothing parts two references, the DOI of the second is not lost.
            later = (dois_in(one)[1:] for one in texts if "DOI [" not in one)
            return [doi for dois in later for doi in dois], texts
    items = [_member(item, "id") if isinstance(item, dict) else item for item in items]
    texts = list(filter(_is_written_out, items))
    ids = ((may_be_arxiv and arxiv_id_in(i)) or id_in(i) for i in items if not _is_written_out(i))
    return list(filter(None, ids)), texts


def ids_in(cell: object) -> list[str]:
    ids, texts = cited_in(cell)
    return ids + [doi for text in texts for doi in dois_in(text)]


def authors_in(cell: object) -> list[Any]:
    if (items := items_in(cell)) is None:
        return names_in(value_in(cell))
    for item in items:
        if isinstance(item, dict) and item.keys().isdisjoint({"id", "family", "literal"}):
            _member(item, "name")
    listed = (
        [item] if isinstance(item, dict) else names_on_line(str(item or "")) for item in items
    )
    return [name for names in listed for name in names]


def keywords_of(cell: object, *, commas: bool) -> list[str]:
    """`commas` says whether those may part them."""
    if (items := items_in(cell)) is not None:
        return labels_of(items, "display_name", "name", "keyword")
    return keywords_in(value_in(cell) + ("" if commas else ";"))


def texts_in(cell: object) -> list[str]:
    items = items_in(cell)
    return references_in(value_in(cell)) if items is None else labels_of(items)


def _member(item: dict[str, object], name: str) -> object:
    if name not in item:
        raise InvalidEvent(f"an item of a list has no {name!r}, only {str(list(item))[:80]}")
    return item[name]


def _with_its_zeros(text: str) -> str:
    """As a number, an arXiv id loses the zeros at both ends."""
    if match := _ARXIV_AS_NUMBER.fullmatch(text):
        return f"{match[1]:0>4}.{match[2].ljust(5 if int(match[1]) > 1500 else 4, '0')}"
    return text


def _is_written_out(item: object) -> bool:
    return isinstance(item, str) and _is_prose(item) and bool(_YEAR_OR_DOI.search(item))


def _is_prose(item: str) -> bool:
    return ", " in item or item.count(" ") > 2 or (" " in item and bool(dois_in(item)))


def _loosely_parted(text: str, is_alone: bool) -> list[str]:
    """By commas, or by spaces, where that leaves nothing but ids."""
    if _WHOLE_FLOAT.fullmatch(text) or (not is_alone and _GROUPED.fullmatch(text)):
        return [text]
    commas = _BETWEEN_DOIS.split(text) if dois_in(text) else text.split(",")
    parts = [part.strip() for part in commas]
    if len(parts) > 1:
        are_ids = all(" " not in p and (is_alone or re.search(r"\d", p)) for p in parts)
        return parts if are_ids else [text]
    words = [word.strip("'") for word in text.split()]
    return words if all(re.search(r"\d", word) for word in words) else [text]


def items_in(cell: object) -> list[Any] | None:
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
