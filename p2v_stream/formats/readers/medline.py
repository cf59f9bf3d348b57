"""MEDLINE's text format, which PubMed and ERIC save as .nbib or .txt."""

import re
from collections.abc import Iterator

from p2v_stream.events.public_ids import doi_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.authors import from_medline
from p2v_stream.formats.fields.dates import loose_date, year_in
from p2v_stream.formats.fields.paper import (
    eric_ids,
    group,
    identified,
    isbns_in,
    pages_of,
    pubmed_ids,
    pubmed_status,
)
from p2v_stream.formats.fields.plain_text import one_line, without_markup
from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.syntax.blocks import read_blocks
from p2v_stream.formats.syntax.tagged import RecordStarts, TaggedRecord

_TAG = re.compile(r"^([A-Z]{2,4})[ \xa0]{0,2}[-–](?:[ \xa0]|$)", re.MULTILINE)
_RELATIONS = {"RIN": "RetractionIn", "ROF": "RetractionOf", "UIN": "UpdateIn"}


def _convert(text: str) -> Iterator[Fields]:
    record = TaggedRecord.parse(text, _TAG)
    if not (pmids := pubmed_ids(record.first("PMID"))) and record.first("PMID"):
        raise InvalidEvent(f"{record.first('PMID')[:40]!r} is not a PMID")
    # A long DOI is wrapped like any other text.
    ids = [id.replace(" ", "") for id in record.all("LID", "AID")]
    dois = (doi_in(id.removesuffix("[doi]")) for id in ids if id.endswith("[doi]") or "[" not in id)
    pii = next((id.removesuffix("[pii]") for id in ids if id.endswith("[pii]")), "")
    date, title = record.first("DP"), record.first("TI", "TT", "BTI")
    yield identified(
        [next(filter(None, dois), None), *pmids, *eric_ids(record.first("OID"))],
        _people(record, "FAU", "AU", "CN"),
        **_status(record),
        source_record=pmids and pmids[1],
        title=title,
        abstract=without_markup(" ".join(record.all("AB") or record.all("OAB")[:1])),
        published=loose_date(date, year_in(date)),
        written_date=date,
        venue=record.first("JT", "TA", *["BTI"] * ("TI" in record)),
        volume=record.first("VI"),
        pages=pages_of(record.first("PG") or (pii.isdecimal() and pii)),
        issue=record.first("IP"),
        editors=_people(record, "FED", "ED"),
        series=record.first("CTI"),
        edition=record.first("EN"),
        publisher=record.first("PB"),
        publisher_place="PB" in record and record.first("PL"),  # or else a journal's country
        isbn=isbns_in("; ".join(record.all("ISBN"))),
        language=record.first("LA"),
        # A MeSH term is followed by its qualifiers, and a star marks a main topic.
        keywords=[term.partition("/")[0].strip("*") for term in record.all("MH")]
        + [term.lstrip("*") for term in record.all("OT")],
    )


def _status(record: TaggedRecord) -> Fields:
    related = (
        (relation, cited.partition("PMID:")[2].strip(" ."))
        for tag, relation in _RELATIONS.items()
        for cited in record.all(tag)
    )
    status = pubmed_status(record.all("PT"), related)
    if "BTI" in record:
        return status | {"type": "chapter" if "TI" in record else "book"}
    return status if "PMID" in record or "JT" in record else status | {"type": None}


def _people(record: TaggedRecord, full: str, short: str, of_group: str = "") -> list[Fields]:
    """A short name repeats the full one before it, where there is one."""
    names, before = [], ""
    for tag, value in record.fields:
        if value and (tag in (full, of_group) or (tag == short and before != full)):
            names.append(group(value) if tag == of_group else from_medline(one_line(value)))
        before = tag
    return names


def _read(source: InputFile) -> Iterator[RawEvent]:
    return read_blocks(source, RecordStarts(_TAG, ("PMID", "OWN"), "TI", "FAU", "AU"), _convert)


def _recognises(source: InputFile) -> bool:
    """RIS has some of the same tags."""
    tags = {*_TAG.findall(source.head)}
    is_ours = "TI" in tags and not tags.isdisjoint({"OWN", "DP", "JT"})
    return "PMID" in tags or (is_ours and tags.isdisjoint({"TY", "ER"}))


FORMAT = FileFormat("medline", (".nbib",), _recognises, _read)
