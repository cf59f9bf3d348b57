"""The records of an XML file of any size, one at a time."""

import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Any

from p2v_stream.formats.files.input_file import DamagedFile, InputFile
from p2v_stream.formats.raw_event import NOT_UTF8

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PROLOGUE = re.compile(r"\ufeff?<\?xml[^<>]*>|<!DOCTYPE[^<>\[]*>")
_CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#x0?[1-8BCEFbcef];")  # pasted from a PDF


class XmlRecord:
    """What is shown of a record that is set aside is its text."""

    def __init__(self, element: "Element") -> None:
        self.element = element

    def __str__(self) -> str:
        return " ".join(" ".join(self.element.itertext()).split())


def xml_records(source: InputFile, tags: Container[str]) -> Iterator[tuple[str, "Element"]]:
    """Each with its place. Files that were saved one after another are read as one document."""
    from xml.etree.ElementTree import ParseError, XMLPullParser

    parser: Any = XMLPullParser(["start", "end"])
    parser.feed("<file>")
    open_elements, count, piece = [], 0, ""
    try:
        for piece in source.pieces():
            parser.feed(
                _CONTROL.sub(" ", _PROLOGUE.sub("", piece)).encode(errors="surrogateescape")
            )
            for event, element in parser.read_events():
                if event == "start":
                    open_elements.append(element)
                elif open_elements.pop().tag in tags:
                    count += 1
                    yield f"{source.name}: record {count}", element
                    open_elements[-1].remove(element)
        parser.feed("</file>")
        parser.close()
    except ParseError as error:
        cause = f"it is {NOT_UTF8}" if re.search("[\0\udc80-\udcff]", piece) else error
        raise DamagedFile(f"{source.name} is not valid XML after record {count}: {cause}") from None
