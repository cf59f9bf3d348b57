"""Lists of papers as BibTeX, RIS or CSV, for a reference manager or a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from p2v_stream.errors import P2VError
from p2v_stream.formats.author_lists import with_parts
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.tables.cells import as_text_cell
from p2v_stream.formats.writing import check_place, check_suffix, replacing

Write = Callable[[Iterable[Fields]], Iterator[str]]

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_TEX_SIGNS = {ord(sign): f"\\{sign}" for sign in "$%&#_"} | {
    ord(sign): f"\\text{name}{{}}"
    for sign, name in {
        "\\": "backslash",
        "{": "braceleft",
        "}": "braceright",
        "~": "asciitilde",
        "^": "asciicircum",
    }.items()
}
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=[`!?])(?=`)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# What a spreadsheet would change, by taking it for a number or a date.
_CHANGED = re.compile(r"0\d[\d.]*|\d*[.,]\d*0|\d{12,}|[\d.]+[eE][-+]?\d+|\d{1,4}(?:[-/:]\d{1,4})+")


def checked_writer(path: Path, format: str | None = None) -> Write:
    """By name, or else by the suffix. It fails early for a file that could not be written."""
    check_place(path)
    if not (write := _WRITERS.get((format or path.suffix[1:]).lower())):
        raise P2VError(f"A list of papers is written as .bib, .ris or .csv, not {format or path}.")
    suffixes = [f".{name}" for name in ("bib", "ris", "csv") if _WRITERS[name] is write]
    check_suffix(path, str(format), [*suffixes, ".txt"])
    return write


def text_of(rows: Iterable[Fields], format: Literal["bibtex", "ris", "csv"]) -> str:
    return "".join(_WRITERS[format](rows))


def write_papers(path: Path, rows: Iterable[Fields], format: str | None = None) -> None:
    write = checked_writer(path, format)
    with replacing(path) as file:
        file.writelines(text.encode() for text in write(rows))


def surname_first(name: str) -> tuple[str, str, str]:
    parts = with_parts({"name": name})
    return parts.get("family", name), parts.get("given", ""), parts.get("suffix", "")


def _line(value: object) -> str:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return _CONTROLS.sub(" ", "" if value is None else str(value)).strip()


def _tex(value: object) -> str:
    return _LIGATURE.sub("{}", _line(value).translate(_TEX_SIGNS))


def _bibtex(rows: Iterable[Fields]) -> Iterator[str]:
    """Formulas are escaped too, so that no title can run a command when it is typeset."""
    keys: Counter[str] = Counter()
    for row in _distinct(rows):
        key = re.sub(r"[^\w./:-]", "_", row["id"], flags=re.ASCII)
        keys[key.lower()] += 1
        key += f"+{keys[key.lower()]}" * (keys[key.lower()] > 1)
        year, month, day = _date_of(row)
        fields = {
            "title": (title := _tex(row.get("title"))) and f"{{{title}}}",  # keeps its capitals
            "author": " and ".join(map(_bibtex_name, row.get("authors") or [])),
            "journal": _tex(row.get("venue")),
            "year": year,
            "day": day,
            "volume": _tex(row.get("volume")),
            "pages": _tex(row.get("pages")).replace("-", "--", 1),
            "doi": re.sub(r"[\\{}]", "", _line(row.get("doi"))),
            "eprint": row.get("arxiv"),
            "archiveprefix": row.get("arxiv") and "arXiv",
            "pmid": row.get("pmid"),
            "keywords": _tex(row.get("keywords")),
            "abstract": _tex(row.get("abstract")),
        }
        lines = [f"  {name} = {{{text}}},\n" for name, text in fields.items() if text]
        lines += [f"  month = {_MONTHS[int(month) - 1]},\n"] if month else []
        yield f"@{'article' if row.get('venue') else 'misc'}{{{key},\n{''.join(lines)}}}\n\n"


def _bibtex_name(name: str) -> str:
    surname, given, suffix = map(_tex, surname_first(_line(name)))
    if not given or re.search(r"\band\b|=", _line(name), re.IGNORECASE):
        return f"{{{_tex(name)}}}"
    return ", ".join(filter(None, [surname, suffix, given]))


def _ris(rows: Iterable[Fields]) -> Iterator[str]:
    for row in _distinct(rows):
        year, month, day = _date_of(row)
        first, _, last = _line(row.get("pages")).partition("-")
        names = (surname_first(_line(name)) for name in row.get("authors") or [])
        fields = [
            ("TY", "JOUR" if row.get("venue") else "GEN"),
            ("ID", row["id"]),
            ("TI", row.get("title")),
            *(("AU", ", ".join(filter(None, name))) for name in names),
            ("T2", row.get("venue")),
            ("PY", year),
            ("DA", month and f"{year}/{month}/{day}/"),
            *(("VL", row.get("volume")), ("SP", first), ("EP", last)),
            ("DO", row.get("doi")),
            ("UR", row.get("arxiv") and f"https://arxiv.org/abs/{row['arxiv']}"),
            ("UR", row.get("pmid") and f"https://pubmed.ncbi.nlm.nih.gov/{row['pmid']}/"),
            *(("KW", keyword) for keyword in row.get("keywords") or []),
            ("AB", row.get("abstract")),
        ]
        yield from (f"{tag}  - {_line(value)}\r\n" for tag, value in fields if _line(value))
        yield "ER  - \r\n\r\n"


def _csv(rows: Iterable[Fields]) -> Iterator[str]:
    yield "\ufeff"  # without which Excel does not take it for UTF-8
    names: list[str] = []
    for row in rows:
        first, _, last = _line(row.get("pages")).partition("-")  # "1-9" would become a date
        row = {k: v for k, v in row.items() if k != "pages"} | {
            "first_page": first,
            "last_page": last,
        }
        if not names:
            names = list(row)
            yield _csv_line([as_text_cell(_line(name), is_prose=False) for name in names])
        yield _csv_line([_cell(name, row.get(name)) for name in names])
    if not names:
        yield _csv_line(["id", "title"])


def _csv_line(cells: list[object] | list[str]) -> str:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue()


def _cell(column: str, value: object) -> object:
    if isinstance(value, int | float):
        return value
    if column == "authors" and isinstance(value, list):
        value = [", ".join(filter(None, surname_first(_line(name)))) for name in value]
    if column != "published" and _CHANGED.fullmatch(text := _line(value)):
        return f"'{text}"
    return as_text_cell(_line(value), is_prose=column in ("title", "abstract", "venue"))


def _date_of(row: Fields) -> list[str]:
    return [*(row.get("published") or "").split("-"), "", ""][:3]


def _distinct(rows: Iterable[Fields]) -> Iterator[Fields]:
    """Several rankings may hold one paper, which a reference manager would import twice."""
    seen: set[str] = set()
    for row in rows:
        if row["id"] not in seen:
            seen.add(row["id"])
            yield row


_WRITERS: dict[str, Write] = {"bibtex": _bibtex, "bib": _bibtex, "ris": _ris, "csv": _csv}
