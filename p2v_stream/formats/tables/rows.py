"""A table's rows as events."""

import logging
import pickle
import re
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from p2v_stream.events.public_ids import database_ids_in, doi_in, linked_id
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.authors import run_together
from p2v_stream.formats.fields.dates import (
    date_of,
    is_ambiguous,
    loose_date,
    shows_day_first,
    year_in,
)
from p2v_stream.formats.fields.paper import (
    dropped,
    embase_ids,
    group,
    identified,
    isbns_in,
    pages_of,
    pubmed_ids,
    titled,
    type_of,
)
from p2v_stream.formats.fields.plain_text import one_line, without_markup
from p2v_stream.formats.files.input_file import DELETIONS, DamagedFile, NamedInput
from p2v_stream.formats.raw_event import Convert, Fields, RawEvent, converted, lenient
from p2v_stream.formats.tables.cells import (
    arxiv_id_in,
    authors_in,
    cited_in,
    id_in,
    ids_in,
    keywords_of,
    text_in,
    texts_in,
    title_in,
    truth_in,
    value_in,
)
from p2v_stream.formats.tables.header import ID_FIELDS, Exporter, Header, told_day_first
from p2v_stream.formats.tables.metadata import metadata_in

Row = tuple[str, dict[str, Any]]  # a place, and cells by field

# Without one of these cells a row could stand for another paper, or for another kind of event.
_ESSENTIAL = frozenset({*ID_FIELDS, "url", "title", "deleted", "merged_into"})
_AS_WRITTEN = ("series", "genre", "publisher", "publisher_place", "language", "citation_key")
_WITH_POINTS = re.compile(r"\d{1,3}(?:\.\d{3})+")
_IN_EXTRA = re.compile(r"(?<!\S)(DOI|PMID|arXiv|Citation Key): ?(\S+)", re.IGNORECASE)
# PubMed's "2020 Feb;63(2):12-9. doi", and Embase's "Article Number: 4063."
_IN_SOURCE_LINE = re.compile(
    r"\d{4}[^.;:]*;(?P<volume>[^(:.]*)(?:\((?P<issue>[^:]+)\))?(?::(?P<pages>[^\s:]+))?\.(?: |$)"
    r"|Article Number: (?P<article>\w+)"
)
# Springer follows a formula with the text of its MathML, on lines that are indented further.
_WITH_MATHML = re.compile(r"(?<!\s)\s*(\$\$[^$]+\$\$)(?:\n(?: {16}.*)?(?=\n))*\n *(\w?)")
_AS_DATE = re.compile(r"\d+-[A-Za-z]{3}|[A-Za-z]{3}-\d+|\d+([-/.])\d+\1\d+(?: .*)?")

log = logging.getLogger(__name__)


def read_rows(
    source: NamedInput, header: Header, rows: Iterator[Row | RawEvent]
) -> Iterator[RawEvent]:
    """Rows that were already set aside pass through."""
    convert: Convert | None = _deletion
    if not _lists_deletions(source, header):
        _check(source, header)
        convert = _link if header.lists_links else None
    told = told_day_first(source.columns)
    exporter = header.exporter
    for row, day_first in _with_date_order(rows, told, header):
        if isinstance(row, RawEvent):
            yield row
        elif any(_is_filled(cell) for field, cell in row[1].items() if field != "metadata"):
            paper = lenient(partial(_paper, day_first=day_first, exporter=exporter), _ESSENTIAL)
            yield from converted(row[0], convert or paper, row[1])


def event_of(header: Header, cells: Fields, day_first: bool | None) -> Fields:
    """For a row that comes alone, as a database's change does."""
    paper = lenient(partial(_paper, day_first=day_first, exporter=header.exporter), _ESSENTIAL)
    [event] = _link(cells) if header.lists_links else paper(cells)
    return event


def deletion_of(header: Header, cells: Fields) -> Fields | None:
    """None if the row has no id, or not both ends of its link."""
    if header.lists_links:
        named = {end: id_in(cells.get(end)) for end in ("citing", "cited")}
    else:
        # As a bare number, a PMID could be another paper's own id.
        others = _ids(cells | {"pmid": None}) + pubmed_ids(_pmid(cells))[1:]
        named = {"id": next(iter(others), "")}
    return named | {"deleted": True} if all(named.values()) and not header.lost_end else None


def _is_filled(cell: object) -> bool:
    if isinstance(cell, list):
        return any(map(_is_filled, cell))
    return cell is not None and bool(re.search(r"\w", str(cell)))


def _lists_deletions(source: NamedInput, header: Header) -> bool:
    """OpenAlex's list. A column of ids alone could list papers, so then the name must say."""
    is_named = Path(source.name).name.startswith(DELETIONS) or header.has("deleteddate")
    return is_named and header.has("workid") and header.places.keys() == {"id"}


def _deletion(cells: Fields) -> Iterator[Fields]:
    id = id_in(cells["id"])
    yield dropped(f"W{id}" if id.isdecimal() else id)


def _check(source: NamedInput, header: Header) -> None:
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
    source.note_unread(header.unread)
    if header.unread and header.places.keys().isdisjoint({"title", "citing", "context"}):
        log.warning("%s has no title column; --column title=COLUMN names one. %s", source.name, has)


def _listed(names: list[str]) -> str:
    return _printable(", ".join(filter(None, names)))


def _printable(text: str) -> str:
    return text[:300].encode(errors="backslashreplace").decode()


def _with_date_order(
    rows: Iterator[Row | RawEvent], day_first: bool | None, header: Header
) -> Iterator[tuple[Row | RawEvent, bool | None]]:
    """From an ambiguous date on, rows wait on disk until another date shows the column's order."""
    waiting, doubt = 0, ""
    with tempfile.SpooledTemporaryFile(1 << 20) as spool:
        for row in rows:
            place, date = ("", "") if isinstance(row, RawEvent) else (row[0], _date_cell(row[1]))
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


def _paper(cells: Fields, day_first: bool | None, exporter: Exporter) -> Iterator[Fields]:
    if "extra" in cells:
        cells = cells | {f: v for f, v in _in_extra(cells["extra"]) if not value_in(cells.get(f))}
    if place := _IN_SOURCE_LINE.search(value_in(cells.get("source_line"))[:2000]):
        parts = place.groupdict() | {"pages": place["pages"] or place["article"]}
        cells = cells | {f: v for f, v in parts.items() if v and not value_in(cells.get(f))}
    if exporter == "springer":
        cells = cells | {"title": _WITH_MATHML.sub(_only_tex, value_in(cells.get("title")))}
    if exporter == "perish":  # which writes 0 for a missing number, and ends a cut list with dots
        cells = {field: cell for field, cell in cells.items() if _number(cell) != "0"}
        cells["authors"] = re.sub(r",? ?(?:…|\.{3})$", " et al.", value_in(cells.get("authors")))
    ids, title = _ids(cells), one_line(title_in(cells.get("title")))
    id = next(iter(ids), None)
    if truth_in(cells.get("unmerge")):
        yield {"id": id, "unmerge": True}
    elif survivor := id_in(cells.get("merged_into")):
        yield {"id": id, "merged_into": survivor}
    elif truth_in(cells.get("deleted")):
        yield {"id": id, "deleted": True}
    elif (context := value_in(cells.get("context"))) and not (id or title):
        yield {"context": context}
    else:
        yield _record(cells, ids, day_first, exporter)


def _only_tex(formula: re.Match[str]) -> str:
    return f" {formula[1]}{' ' * bool(formula[2])}{formula[2]}"


def _in_extra(cell: object) -> Iterator[tuple[str, str]]:
    """Zotero keeps there what an item's type has no field for."""
    for name, value in _IN_EXTRA.findall(value_in(cell)):
        yield name.lower().replace(" ", "_"), value


def _record(cells: Fields, ids: list[str], day_first: bool | None, exporter: Exporter) -> Fields:
    plain = without_markup if exporter else one_line  # a user's own text is kept as it is
    title, names = one_line(title_in(cells.get("title"))), authors_in(cells.get("authors"))
    further = [id for cell in cells.get("database_id", ()) for id in database_ids_in(text_in(cell))]
    further += re.findall(r"\beid=(2-s2\.0-\d+)", value_in(cells.get("url")))
    if exporter == "springer" and not re.search("[,;]", written := value_in(cells.get("authors"))):
        names = run_together(written)
    elif exporter == "zotero":  # which splits every person's name
        names = [group(one["name"]) if one.keys() == {"name"} else one for one in names]
    names += filter(None, map(group, value_in(cells.get("group_authors")).split(";")))
    kind = text_in(cells.get("type"))
    type = type_of(kind, text_in(cells.get("finer_type")) * (type_of(kind) == "article-journal"))
    references, texts = cited_in(cells.get("references"), may_be_arxiv="arxiv" in cells)
    pages = pages_of(_number(cells.get("pages")), _number(cells.get("last_page")))
    listed = (
        keywords_of(cell, commas=exporter != "database") for cell in cells.get("keywords", ())
    )
    return identified(
        ids,
        names,
        further_ids=further
        + pubmed_ids(_pmid(cells))[1:]
        + embase_ids(value_in(cells.get("embase"))),
        aliases=ids_in(cells.get("aliases")),
        is_own_id=bool(id_in(cells.get("id"))),
        kind=kind,
        type="front-matter" if truth_in(cells.get("front_matter")) else type,
        title=plain(titled(title, one_line(value_in(cells.get("subtitle"))))),
        abstract=plain(value_in(cells.get("abstract"))),
        retracted=truth_in(cells["retracted"]) if value_in(cells.get("retracted")) else None,
        published=_date(cells, day_first),
        written_date=_date_cell(cells),
        venue=plain(value_in(cells.get("venue"))),
        volume=_number(cells.get("volume")),
        pages=pages,
        **{name: _number(cells[name]) for name in ("issue", "edition", "number") if name in cells},
        **{name: plain(value_in(cells[name])) for name in _AS_WRITTEN if name in cells},
        editors=_is_filled(cells.get("editors")) and authors_in(cells["editors"]),
        isbn=isbns_in(value_in(cells.get("isbn"))),
        url=next(iter(re.findall(r"^\w+://[^\s|]*[^\s|;]", value_in(cells.get("url")))), ""),
        keywords=[word for words in listed for word in words],
        references=references,
        reference_texts=texts + texts_in(cells.get("reference_texts")),
        metadata=metadata_in(cells.get("metadata", {}), has_types=False),
        references_complete=truth_in(cells.get("references_complete")),
    )


def _pmid(cells: Fields) -> str:
    number = _number(cells.get("pmid")).removeprefix("PUBMED ")  # as Cochrane writes it
    return number if number.isdecimal() else ""


def _number(cell: object) -> str:
    """A volume, a page or a PMID. One that a spreadsheet has made a date is left out."""
    text = unicodedata.normalize("NFKC", value_in(cell))
    if _WITH_POINTS.fullmatch(text):
        return text.replace(".", "")
    if _AS_DATE.fullmatch(text):
        return ""
    with suppress(InvalidEvent):
        return id_in(text)
    return text


def _ids(cells: Fields) -> list[str]:
    """The paper's own first. A plain number beside it is left out, as it may be another's own."""
    own = id_in(cells.get("id"))
    accession = id_in(cells.get("accession")) or _pmid(cells)
    public = [doi_in(value_in(cells.get("doi"))), arxiv_id_in(cells.get("arxiv"))]
    linked = None if any(public) else linked_id(value_in(cells.get("url")))
    is_unsafe = accession == "0" or (own and accession.isdecimal())
    return list(filter(None, [own, *public, linked, None if is_unsafe else accession]))


def _date(cells: Fields, day_first: bool | None) -> str | None:
    text, year = _date_cell(cells), year_in(value_in(cells.get("year")))
    if day_first is not None and shows_day_first(text) not in (None, day_first):
        order = "day" if day_first else "month"
        raise InvalidEvent(f"{text} does not have its {order} first, as its column does")
    date = date_of(text, year, day_first)
    if date and date == year and (month := _number(cells.get("month"))):
        return loose_date(f"{year}-{month}" if month.isdecimal() else month, year)
    return date or loose_date(value_in(cells.get("early_access")), None)
