"""Lists of papers as BibTeX, RIS, CSL-JSON or CSV, for a reference manager or a spreadsheet."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from p2v_stream.errors import P2VError
from p2v_stream.formats.bibliography import bibtex, csl, ris, table
from p2v_stream.formats.files.output import check_place, check_suffix, replacing
from p2v_stream.formats.raw_event import Fields

Write = Callable[[Iterable[Fields]], Iterator[str]]
Format = Literal["bibtex", "ris", "csl-json", "csv"]

_WRITERS: dict[str, Write] = {
    "bib": bibtex.write,
    "ris": ris.write,
    "json": csl.write,
    "csv": table.write,
}
_SUFFIXES = {"bibtex": "bib", "csl-json": "json"}  # of the formats that have another name


def checked_writer(path: Path, format: str | None = None) -> Write:
    """By name, or else by the suffix. It fails early for a file that could not be written."""
    check_place(path)
    name = (format or path.suffix[1:]).lower()
    if (suffix := _SUFFIXES.get(name, name)) not in _WRITERS:
        raise P2VError(
            "A list of papers is written as .bib, .ris or .csv, or as CSL-JSON in .json, "
            f"not {format or path}."
        )
    check_suffix(path, name, [f".{suffix}", ".txt"])
    return _WRITERS[suffix]


def text_of(rows: Iterable[Fields], format: Format) -> str:
    return "".join(_WRITERS[_SUFFIXES.get(format, format)](rows))


def write_papers(path: Path, rows: Iterable[Fields], format: str | None = None) -> None:
    write = checked_writer(path, format)
    with replacing(path) as file:
        file.writelines(text.encode() for text in write(rows))
