"""A table's rows as events."""

import logging
import pickle
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.dates import date_of, is_ambiguous, shows_day_first, year_in
from p2v_stream.formats.fields import identified
from p2v_stream.formats.found import Fields, Found, converted
from p2v_stream.formats.prose import one_line
from p2v_stream.formats.public_ids import doi_in, linked_id
from p2v_stream.formats.source import DamagedFile, Source
from p2v_stream.formats.tables.cells import (
    arxiv_id_in,
    authors_in,
    id_in,
    ids_in,
    title_in,
    truth_in,
    value_in,
)
from p2v_stream.formats.tables.header import DATE_ORDERS, Header

Row = tuple[str, dict[str, Any]]  # a place, and cells by field

log = logging.getLogger(__name__)


def read_rows(source: Source, header: Header, rows: Iterator[Row | Found]) -> Iterator[Found]:
    """Rows that were already set aside pass through."""
    _check(source, header)
    told = next((first for name, first in DATE_ORDERS.items() if name in source.columns), None)
    for row, day_first in _with_date_order(rows, told, header):
        if isinstance(row, Found):
            yield row
        elif any(re.search(r"\w", str(cell)) for cell in row[1].values() if cell is not None):
            convert = _link if header.lists_links else partial(_paper, day_first=day_first)
            yield from converted(row[0], convert, row[1])


def _check(source: Source, header: Header) -> None:
    has = f"Its columns are: {_listed(header.names)}"
    if header.missing:
        raise DamagedFile(f"{source.name} has no column {header.missing[0]!r}. {has}")
    if not header.is_usable:
        raise DamagedFile(
            f"{source.name} has no column for an id, a DOI or a title, nor two for citing and "
            f"cited. Name them with --column FIELD=COLUMN. {has}"
        )
    if end := header.lost_end:
        raise DamagedFile(
            f"{source.name} seems to list citations, but has no column for the {end} paper. "
            f"Name it with --column {end}=COLUMN, or the papers' with --column id=COLUMN. {has}"
        )
    unused = [name for at, name in enumerate(header.names) if at not in header.places.values()]
    if any(unused) and header.places.keys().isdisjoint({"title", "citing", "context"}):
        log.warning("%s has no title column; --column title=COLUMN names one. %s", source.name, has)
    elif any(unused):
        log.info("Columns of %s that are not read: %s", source.name, _listed(unused))


def _listed(names: list[str]) -> str:
    return ", ".join(filter(None, names))[:300].encode(errors="backslashreplace").decode()


def _with_date_order(
    rows: Iterator[Row | Found], day_first: bool | None, header: Header
) -> Iterator[tuple[Row | Found, bool | None]]:
    """From an ambiguous date on, rows wait on disk until another date shows the column's order."""
    waiting, doubt = 0, ""
    with tempfile.SpooledTemporaryFile(1 << 20) as spool:
        for row in rows:
            place, date = ("", "") if isinstance(row, Found) else (row[0], _date_cell(row[1]))
            day_first = shows_day_first(date) if day_first is None else day_first
            if day_first is None and (waiting or is_ambiguous(date)):
                doubt = doubt or f"{place}: {date}"
                pickle.dump(row, spool)
                waiting += 1
                continue
            if waiting:
                spool.seek(0)
                yield from ((pickle.load(spool), day_first) for _ in range(waiting))
                waiting = 0
            yield row, day_first
    if waiting:
        column = header.names[header.places.get("published", header.places.get("year", 0))]
        raise DamagedFile(
            f"{doubt} is ambiguous, as no date in its column shows whether the day or the month "
            f"comes first. Give --column 'day-first={column}' or --column 'month-first={column}'"
        )


def _date_cell(cells: Fields) -> str:
    return value_in(cells.get("published")) or value_in(cells.get("year"))


def _link(cells: Fields) -> Iterator[Fields]:
    link = {end: id_in(cells.get(end)) for end in ("citing", "cited")}
    deleted = truth_in(cells.get("deleted"))
    rest = {"context": one_line(value_in(cells.get("context"))), "deleted": deleted}
    yield link | {name: value for name, value in rest.items() if value}


def _paper(cells: Fields, day_first: bool | None) -> Iterator[Fields]:
    ids, title = _ids(cells), one_line(title_in(cells.get("title")))
    id = next(iter(ids), None)
    if survivor := id_in(cells.get("merged_into")):
        yield {"id": id, "merged_into": survivor}
    elif truth_in(cells.get("deleted")):
        yield {"id": id, "deleted": True}
    elif (context := value_in(cells.get("context"))) and not (id or title):
        yield {"context": context}
    else:
        yield identified(
            [*ids, *ids_in(cells.get("aliases"))],
            authors_in(cells.get("authors")),
            title=title,
            abstract=one_line(value_in(cells.get("abstract"))),
            published=_date(cells, day_first),
            venue=one_line(value_in(cells.get("venue"))),
            references=ids_in(cells.get("references"), may_be_arxiv="arxiv" in cells),
        )


def _ids(cells: Fields) -> list[str]:
    """The paper's own first. A PMID beside another id is left out: both may be plain numbers."""
    own, accession = id_in(cells.get("id")), id_in(cells.get("accession"))
    public = [doi_in(value_in(cells.get("doi"))), arxiv_id_in(cells.get("arxiv"))]
    linked = None if any(public) else linked_id(value_in(cells.get("url")))
    is_unsafe = accession == "0" or (own and accession.isdecimal())
    return list(filter(None, [own, *public, linked, None if is_unsafe else accession]))


def _date(cells: Fields, day_first: bool | None) -> str | None:
    text = _date_cell(cells)
    if day_first is not None and shows_day_first(text) not in (None, day_first):
        order = "day" if day_first else "month"
        raise InvalidEvent(f"{text} does not have its {order} first, as its column does")
    return date_of(text, year_in(value_in(cells.get("year"))), day_first)
