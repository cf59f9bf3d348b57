"""RIS, as reference managers and databases export it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile

from p2v_stream.events.public_ids import database_ids_in, doi_in, linked_id
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.authors import marked_group, names_in, names_on_line, with_groups
from p2v_stream.formats.fields.dates import date_of, year_in
from p2v_stream.formats.fields.paper import (
    embase_ids,
    eric_ids,
    identified,
    isbns_in,
    keywords_in,
    pages_of,
    pubmed_ids,
    says_retracted,
    type_of,
)
from p2v_stream.formats.fields.plain_text import one_line, without_markup
from p2v_stream.formats.fields.references import references_in
from p2v_stream.formats.files.input_file import HEAD_CHARACTERS, InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.syntax.blocks import read_blocks
from p2v_stream.formats.syntax.tagged import TaggedRecord

_KNOWN = (
    "[ACJLMNTUY][1-8]|A[BDNUV]|BT|C[ANPRTY]|D[ABOP]|E[DPRT]|I[DS]|J[AFO]|KW|L[ABK]|NV|OP|P[BMY]|"
    "R[INP]|S[ENPT]|T[AITY]|UR|V[LO]"
)
# With one space before its dash, "UK - " is more likely the start of a line of an abstract.
_TAG = re.compile(
    rf"^[ \t]*({_KNOWN}|[A-Z][A-Z0-9](?=[ \xa0]{{2}}))[ \t\xa0]{{1,2}}[-–](?:[ \t\xa0]|$)", re.M
)
_TYPE = re.compile(r"^[ \t]*TY[ \t\xa0]{1,2}[-–]", re.MULTILINE)
_TITLES, _VENUES = ("TI", "T1", "CT", "BT"), ("JF", "T2", "JO", "JA", "J2", "J1")
_BARE_DOI = re.compile(r"(?:doi:?\s*|\S*doi\.org/)?10\.\S+(?: \[doi\])?", re.IGNORECASE)
_DOI_IN_NOTE = re.compile(r"(?:^|; )doi:\s*(10\.\S+?);?(?:\s|$)", re.IGNORECASE)
_REFERENCES = re.compile(r"(?:cited )?references:\s*(?!\d+\s*$)", re.IGNORECASE)
_KEY = re.compile(r"[^\W\d][\w:./+-]{0,99}")
_NOTICE = re.compile(r"Copyright of .{1,300} is the property of ")  # EBSCO's, as a last abstract


def _convert(text: str, has_lists: bool) -> Iterator[Fields]:
    record = TaggedRecord.parse(text, _TAG)
    if "ER" not in record:
        raise InvalidEvent("the record does not end with an ER line")
    yield paper_of(record, has_lists)


def paper_of(record: TaggedRecord, has_lists: bool = False) -> Fields:
    """`has_lists` says that its file puts all of a paper's authors on one line."""
    links = [link for line in record.lines("UR") for link in re.split(r";?\s+", line)]
    # Some exporters give the first author as A1, and some give everyone under both tags.
    tags = ("AU",) if {*record.all("AU")} & {*record.all("A1")} else ("AU", "A1")
    authors, kind = _people(record, tags, has_lists), record.first("TY").upper()
    has_genre = (type := type_of(kind)) in ("thesis", "report")
    is_book = type == "book"  # whose A2 may be the editors of its series
    cited = _in_psycinfo(record)
    editors = ("ED",) if cited else ("ED", "A3" if is_book and "A3" in record else "A2")
    # C3 holds a conference's proceedings, but affiliations in Web of Science and ids in Cochrane.
    has_proceedings = type == "paper-conference" and not re.match("WOS:|CN-", record.first("AN"))
    serial = record.first("SN")
    is_part = record.first(*_TITLES) != record.first("BT")
    return identified(
        [_first(map(doi_in, record.all("DO"))) or _first(map(linked_id, links))],
        authors,
        further_ids=_further_ids(record, links),
        type=type if has_genre else type_of(kind, record.first("M3")),
        retracted=says_retracted(*record.all("M3", "N1")),
        title=_title(record),
        abstract=_abstract(record.all("AB") or record.all("N2")),
        published=_date(record.all("DA", "PY", "Y1")),
        written_date=record.first("PY", "DA", "Y1"),
        venue=record.first(*["C3"] * has_proceedings, *_VENUES, *["BT"] * is_part),
        volume=record.first("VL", "VO"),
        pages=pages_of(record.first("SP", "C7"), record.first("EP")),
        issue="" if type == "report" else record.first("IS", "CP"),
        number=type in ("report", "patent", "standard")
        and record.first("M1", "IS", *["SN"] * (not isbns_in(serial))),
        genre=has_genre and record.first("M3"),
        editors=_people(record, editors, has_lists),
        series=record.first("T3"),
        edition=type != "article-journal" and record.first("ET"),  # EndNote's day of going online
        publisher=record.first("PB", "PU"),
        publisher_place=record.first("CY", "PP", "PI"),
        isbn=isbns_in("; ".join(record.all("SN"))),
        url=next(iter(links), ""),
        language=record.first("LA"),
        citation_key=_key(record.first("ID")),
        keywords=[word for line in record.lines("KW") for word in keywords_in(f"{line};")],
        reference_texts=_references(record) + cited,
    )


def _first(ids: Iterator[str | None]) -> str | None:
    return next(filter(None, ids), None)


def _people(record: TaggedRecord, tags: tuple[str, ...], has_lists: bool) -> list[Fields]:
    names: list[str] = []
    for lines in (value.split("\n") for tag, value in record.fields if tag in tags and value):
        is_list = all("," in line.strip(" ,") for line in lines)
        names += map(one_line, lines if is_list else [" ".join(lines)])
    parted = names_in if has_lists and len(names) == 1 else names_on_line
    listed = ([group] if (group := marked_group(name)) else parted(name) for name in names)
    return with_groups([one for people in listed for one in people])


def _key(id: str) -> str:
    """Most programs put their own number for the record there."""
    return id if _KEY.fullmatch(id) else ""


def _title(record: TaggedRecord) -> str:
    """A second title is a translation, unless it goes on in small letters."""
    first, *rest = record.all("TI") or record.all(*_TITLES)[:1] or [""]
    return without_markup(" ".join([first, *takewhile(lambda line: line[0].islower(), rest)]))


def _further_ids(record: TaggedRecord, links: list[str]) -> list[str | None]:
    doi = None
    if not any(map(doi_in, record.all("DO"))):
        bare = filter(_BARE_DOI.fullmatch, record.all("L3", "M3", "DI", "M1", "N1", "L2", "LK"))
        noted = (match[1] for match in map(_DOI_IN_NOTE.search, record.all("N1")) if match)
        doi = _first(map(doi_in, [*bare, *noted]))
    databases = " ".join(record.all("DB", "DP")).lower()
    embase = embase_ids(record.first("U2"))
    if embase or "embase" in databases:  # whose AN is its own number, also for MEDLINE's records
        pmids = pubmed_ids(record.first("PM", "C5"))
    else:
        is_pubmed = re.search("pubmed|medline|nlm", databases)
        pmids = pubmed_ids(record.first("PM", *["AN"] * bool(is_pubmed)))
    if not pmids and (in_cochrane := re.search(r"PUBMED (\d+)", record.first("C3"))):
        pmids = pubmed_ids(in_cochrane[1])
    numbers = [*record.all("AN"), *links]
    return [
        doi,
        *database_ids_in(" ".join(numbers)),
        *pmids,
        *embase,
        *eric_ids(record.first("AN")),
    ]


def _abstract(parts: list[str]) -> str:
    return without_markup(" ".join(p for p in dict.fromkeys(parts) if not _NOTICE.match(p)))


def _references(record: TaggedRecord) -> list[str]:
    """Scopus lists them in a note, and Web of Science one to a line."""
    notes = [note[m.end() :] for note in record.raw("N1") if (m := _REFERENCES.match(note))]
    return [one for listed in (*notes, *record.raw("CR")) for one in references_in(listed)]


def _in_psycinfo(record: TaggedRecord) -> list[str]:
    """Ovid gives its references in M1, and their authors in A2."""
    is_theirs = "psyc" in record.first("DB").lower()
    return [one for one in record.all("M1") if is_theirs and " " in one and year_in(one)]


def _date(texts: list[str]) -> str | None:
    """The most precise of the dates. RIS writes 2019/09/06/other, and leaves out any part."""
    year = next(filter(None, map(year_in, reversed(texts))), None)
    dates = [year]
    for text in texts:
        with suppress(InvalidEvent):
            dates.append(date_of("/".join(text.split("/")[:3]).rstrip("/"), year))
    return max((d for d in dates if d and d.startswith(year or "")), key=len, default=None)


def _read(source: InputFile) -> Iterator[RawEvent]:
    seen = {"ER"}

    def starts(line: str) -> bool:
        """At the first tag after an end, whichever it is, or at a second type."""
        if not (match := _TAG.match(line)) or match[1] == "EF":
            return False
        if is_new := match[1] != "ER" and ("ER" in seen or (match[1] == "TY" and "TY" in seen)):
            seen.clear()
        seen.add(match[1])
        return is_new

    lines = TaggedRecord.parse(source.head[:HEAD_CHARACTERS], _TAG).lines("AU")
    n_lists = sum(len(names_on_line(line)) > 1 for line in lines)
    return read_blocks(source, starts, partial(_convert, has_lists=4 * n_lists > len(lines)))


FORMAT = FileFormat("ris", (".ris",), lambda source: bool(_TYPE.search(source.head)), _read)
