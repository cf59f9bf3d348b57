"""EndNote's XML, which Zotero and Mendeley write too."""

import re
from collections.abc import Iterator

from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent, converted
from p2v_stream.formats.readers.endnote import FIELDS, papers_of
from p2v_stream.formats.syntax.xml_records import XmlRecord, xml_records

_OPENING = re.compile(r"<xml>\s*<records>")
_PATHS = [(tag, path) for tag, _, paths in FIELDS for path in paths.split()]


def _convert(record: XmlRecord) -> Iterator[Fields]:
    """Text is cut into `style` elements, which may be indented."""
    whole = record.element
    fields = [("TY", kind.get("name") or kind.text or "") for kind in whole.iterfind("ref-type")]
    for tag, path in _PATHS:
        for found in whole.iterfind(path):
            parts = [text for text in found.itertext() if text.strip() or "\n" not in text]
            fields.append((tag, "".join(parts).replace("\r", "\n")))
    return papers_of(fields)


def _read(source: InputFile) -> Iterator[RawEvent]:
    for place, element in xml_records(source, ("record",)):
        yield from converted(place, _convert, XmlRecord(element))


def _recognises(source: InputFile) -> bool:
    return source.head.lstrip().startswith("<") and bool(_OPENING.search(source.head))


FORMAT = FileFormat("endnote-xml", (), _recognises, _read, vagueness=0)
