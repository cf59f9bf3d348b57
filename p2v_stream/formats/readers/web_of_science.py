"""The plain text that Web of Science exports."""

import re
from collections.abc import Iterator

from p2v_stream.events.public_ids import doi_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.authors import person, with_groups
from p2v_stream.formats.fields.dates import loose_date, year_in
from p2v_stream.formats.fields.paper import group, identified, isbns_in, pages_of, pubmed_ids
from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.syntax.blocks import read_blocks
from p2v_stream.formats.syntax.tagged import TaggedRecord

_TAG = re.compile(r"^([A-Z][A-Z0-9])(?:[ \t]|$)", re.MULTILINE)
_START = re.compile(r"^PT [A-Z][A-Za-z ]*$", re.MULTILINE)
_SECOND_FIELD = re.compile(r"^(?:AU|TI|UT) [^ -]", re.MULTILINE)


def _convert(text: str) -> Iterator[Fields]:
    record = TaggedRecord.parse(text, _TAG)
    if "ER" not in record:
        raise InvalidEvent("the record does not end with an ER line")
    people = record.lines("AF") or record.lines("AU")
    year = year_in(record.first("PY"))
    yield identified(
        [doi_in(record.first("DI")), record.first("UT"), *pubmed_ids(record.first("PM"))],
        [*with_groups(list(map(person, people))), *map(group, record.lines("CA"))],
        kind=record.first("DT"),
        title=record.first("TI"),
        abstract=record.first("AB"),
        # A paper in early access has no year of publication yet.
        published=loose_date(record.first("PD" if year else "EA"), year),
        written_date=record.first("PY", "EA"),
        venue=record.first("SO"),
        volume=record.first("VL"),
        pages=pages_of(record.first("BP", "AR"), record.first("EP")),
        issue=record.first("IS"),
        editors=list(map(person, record.lines("BE"))),
        series=record.first("SE"),
        publisher=record.first("PU"),
        publisher_place=record.first("PI"),
        isbn=isbns_in(record.first("BN")),
        language=record.first("LA"),
        keywords=[word.strip() for listed in record.all("DE", "ID") for word in listed.split(";")],
        reference_texts=record.lines("CR"),
    )


def _recognises(source: InputFile) -> bool:
    return bool(_START.search(source.head) and _SECOND_FIELD.search(source.head))


def _read(source: InputFile) -> Iterator[RawEvent]:
    return read_blocks(source, _START.match, _convert)


FORMAT = FileFormat("web-of-science", (".ciw", ".isi"), _recognises, _read)
