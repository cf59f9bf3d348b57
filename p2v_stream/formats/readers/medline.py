"""PubMed's text format, which it saves as .nbib or .txt."""

import re
from collections.abc import Iterator

from p2v_stream.events.public_ids import doi_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.author_lists import from_medline
from p2v_stream.formats.blocks import read_blocks
from p2v_stream.formats.dates import loose_date, year_in
from p2v_stream.formats.fields import identified, pages_of, pubmed_ids
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.input_file import InputFile
from p2v_stream.formats.plain_text import one_line, without_markup
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.tagged import TaggedRecord

_TAG = re.compile(r"^([A-Z]{2,4})[ \xa0]{0,2}[-–](?:[ \xa0]|$)", re.MULTILINE)
_START = re.compile(r"^PMID ?[-–][ \xa0]", re.MULTILINE)


def _convert(text: str) -> Iterator[Fields]:
    record = TaggedRecord(text, _TAG)
    if not (pmids := pubmed_ids(record.first("PMID"))):
        raise InvalidEvent(f"{record.first('PMID')[:40]!r} is not a PMID")
    # A long DOI is wrapped like any other text.
    ids = [id.replace(" ", "") for id in record.all("LID", "AID")]
    doi = next((doi_in(id.removesuffix("[doi]")) for id in ids if id.endswith("[doi]")), None)
    pii = next((id.removesuffix("[pii]") for id in ids if id.endswith("[pii]")), "")
    date, title = record.first("DP"), record.first("TI", "TT", "BTI")
    yield identified(
        [doi, *pmids],
        _authors(record),
        source_record=pmids[1],
        title=title,
        abstract=without_markup(" ".join(record.all("AB") or record.all("OAB")[:1])),
        published=loose_date(date, year_in(date)),
        written_date=date,
        venue=record.first("JT", "TA", *["BTI"] * ("TI" in record)),
        volume=record.first("VI"),
        pages=pages_of(record.first("PG") or (pii.isdecimal() and pii)),
        # A MeSH term is followed by its qualifiers, and a star marks a main topic.
        keywords=[term.partition("/")[0].strip("*") for term in record.all("MH")]
        + [term.lstrip("*") for term in record.all("OT")],
    )


def _authors(record: TaggedRecord) -> list[str]:
    """AU repeats in short the FAU before it, where there is one. CN is a group."""
    names, before = [], ""
    for tag, value in record.fields:
        if value and (tag in ("FAU", "CN") or (tag == "AU" and before != "FAU")):
            names.append(one_line(value) if tag == "CN" else from_medline(one_line(value)))
        before = tag
    return names


def _read(source: InputFile) -> Iterator[RawEvent]:
    return read_blocks(source, _START.match, _convert)


FORMAT = FileFormat("medline", (".nbib",), lambda source: bool(_START.search(source.head)), _read)
