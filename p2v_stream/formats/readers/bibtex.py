"""BibTeX and BibLaTeX, parsed an entry at a time."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import regex

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.blocks import read_blocks
from p2v_stream.formats.dates import date_of, year_in
from p2v_stream.formats.fields import identified
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.found import Fields, Found
from p2v_stream.formats.people import given_first
from p2v_stream.formats.prose import without_markup
from p2v_stream.formats.public_ids import arxiv_id, doi_in, linked_id
from p2v_stream.formats.source import Source
from p2v_stream.formats.tex import without_tex

_START = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*%[^{}\n]*(?:\{[^{}\n]*\}[^{}\n]*)*$", re.MULTILINE)
# The parts that # joins: in braces, in quotes, or a number or the name of a string.
_PART = regex.compile(
    r'(\{(?:\\.|[^{}]|(?1))*+\})|("(?:\\.|[^"{]|(?1))*+")|([^\s#]+)', regex.DOTALL
)
_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution")

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # `_convert` reports for it


def _read(source: Source) -> Iterator[Found]:
    by_key = source.columns.get("id", "").lower() == "key"
    return read_blocks(source, _START.match, partial(_convert, strings={}, by_key=by_key))


def _convert(text: str, strings: dict[str, str], by_key: bool) -> Iterator[Fields]:
    """Adds to `strings` those that the text defines."""
    from bibtexparser.entrypoint import parse_string

    parsed = parse_string(_COMMENT.sub("", text), parse_stack=[])
    strings.update(
        {string.key.lower(): _joined(string.value, strings) for string in parsed.strings}
    )
    # An entry that only repeats a field or a key is whole.
    repeats: list[Any] = [failed.ignore_error_block for failed in parsed.failed_blocks]
    if None in repeats:
        raise InvalidEvent("not a whole BibTeX entry; check its braces and commas")
    for entry in [*parsed.entries, *repeats]:
        fields = {f.key.lower(): _joined(f.value, strings) for f in reversed(entry.fields)}
        yield _paper(fields, entry.key if by_key else None)


def _joined(value: str, strings: dict[str, str]) -> str:
    return "".join(
        strings.get(bare.lower(), bare) if bare else (braced or quoted)[1:-1]
        for braced, quoted, bare in _PART.findall(value)
    )


def _paper(fields: dict[str, str], key: str | None) -> Fields:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    doi = doi_in(re.sub(r"[\\{}]", "", fields.get("doi", ""))) or linked_id(fields.get("url"))
    names = split_multiple_persons_names(" ".join(fields.get("author", "").split()))
    return identified(
        [key, doi, arxiv_id(fields.get("eprint"))],
        list(map(_name, names)),
        title=_plain(fields.get("title", "")),
        abstract=_plain(fields.get("abstract", "")),
        published=_date(fields),
        venue=_plain(next(filter(None, map(fields.get, _VENUES)), "")),
    )


def _name(written: str) -> str:
    is_organisation = (whole := _PART.match(written)) and whole[1] == written
    return _plain(written) if is_organisation else given_first(_plain(written))


def _date(fields: dict[str, str]) -> str | None:
    date, month, day = (_plain(fields.get(name, "")) for name in ("date", "month", "day"))
    year = year_in(fields.get("year", "")) or year_in(date)
    if not date and year:
        date = "-".join(filter(None, [year, month, day])) if month.isdigit() else f"{day} {month}"
    with suppress(InvalidEvent):
        return date_of(date.partition("/")[0].strip(), year)  # BibLaTeX writes a range with /
    return year


def _plain(text: str) -> str:
    """Markup goes last, as Zotero writes its tags in TeX."""
    return without_markup(without_tex(text))


FORMAT = FileFormat(
    "bibtex", (".bib", ".bibtex"), lambda source: bool(_START.search(source.head)), _read
)
