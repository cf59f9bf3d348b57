"""EndNote's tagged text, which Google Scholar and many publishers save as .enw."""

import re
from collections.abc import Iterator

from p2v_stream.formats.blocks import read_blocks
from p2v_stream.formats.endnote import FIELDS, papers_of
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.input_file import InputFile
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.tagged import RecordStarts, TaggedRecord

_TAG = re.compile(r"^[ \t]*(%\S)(?:[ \t\xa0]|$)", re.MULTILINE)
_AS_RIS = {tag: ris for ris, tag, _ in FIELDS}


def _convert(text: str) -> Iterator[Fields]:
    fields = TaggedRecord.parse(text, _TAG).fields
    return papers_of((_AS_RIS[tag], value) for tag, value in fields if tag in _AS_RIS)


def _recognises(source: InputFile) -> bool:
    tags = {*_TAG.findall(source.head)}
    return "%T" in tags and not tags.isdisjoint({"%0", "%A"})


def _read(source: InputFile) -> Iterator[RawEvent]:
    return read_blocks(source, RecordStarts(_TAG, ("%0",), "%T", "%A"), _convert)


FORMAT = FileFormat("endnote", (".enw",), _recognises, _read)
