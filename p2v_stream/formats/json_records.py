"""JSON in any layout, in which each record is an event or else some service's."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from p2v_stream.events.schema import MAX_EVENT_BYTES, InvalidEvent, parse_json
from p2v_stream.formats.fields import is_ours
from p2v_stream.formats.format import Found, JsonFormat, converted, formats, unreadable
from p2v_stream.formats.json_document import IDENTIFYING, Document
from p2v_stream.formats.jsonl import lines_of
from p2v_stream.formats.source import HEAD_CHARACTERS, Source

# Inside one JSON document, a comma or a closing bracket would follow such a line.
_LINE_BY_ITSELF = re.compile(r"^[ \t]*+\{.*\}[ \t]*+(?:\n\s*+[^,\]}]|\s*+\Z)", re.MULTILINE)
_ARRAY_OF_LINES = re.compile(r"\s*+\[[ \t]*\n\s*+\{.*\},?[ \t]*\n\s*+(?:,?[ \t]*\{.*\}|\]\s*\Z)")
_DOCUMENT = re.compile(r'\s*+(?:\[|\{\s*+")')


def read_json(
    source: Source, format: JsonFormat | None = None, *, only_events: bool = False
) -> Iterator[Found]:
    """Lines are preferred to a document, since a bad line spoils only itself."""
    services = [] if only_events else [f for f in formats().values() if isinstance(f, JsonFormat)]
    marks = frozenset[str]().union(*(service.marks for service in services))
    pages = {path: service for service in services for path in service.pages}

    def service_of(record: object) -> JsonFormat | None:
        if format or not isinstance(record, dict) or marks.isdisjoint(record):
            return format
        marked = (service for service in services if not service.marks.isdisjoint(record))
        return next((service for service in marked if service.recognises(record)), None)

    if (lines := _lines(source, Document(pages))) is not None:
        for place, line in lines:
            try:
                record = parse_json(line)
            except InvalidEvent as error:
                yield Found(place, error, line)
                continue
            if service := service_of(record):
                yield from converted(place, service.convert, record)
            else:
                yield Found(place, record, line)
        return
    for number, (page, record) in enumerate(Document(pages).read(source), 1):
        place = f"{source.name}: record {number}"
        if isinstance(record, InvalidEvent):
            yield unreadable(place, str(record), "")
        elif record is not None:  # a batch has a null for each id that the service did not know
            listed_by = (
                pages.get(page) if isinstance(record, dict) and not is_ours(record) else None
            )
            service = service_of(record) or listed_by
            yield from converted(place, service.convert if service else lambda e: [e], record)


def _lines(source: Source, document: Document) -> Iterable[tuple[str, bytes]] | None:
    """The source's records, if each has a line to itself."""
    head = source.head
    first = head.lstrip().partition("\n")[0]
    with suppress(InvalidEvent):
        record = parse_json(first.encode(errors="surrogateescape"))
        if isinstance(record, dict) and not IDENTIFYING.isdisjoint(record):
            return lines_of(source)
    if document.starts_with_page(head):
        return None
    if _ARRAY_OF_LINES.match(head):
        bare = ((place, line.strip(b", \t")) for place, line in lines_of(source))
        return (
            (place, line[:-1] if line.endswith(b"}]") else line)
            for place, line in bare
            if line not in (b"", b"[", b"]", b"null")
        )
    too_long = first.startswith("{") and len(first) > MAX_EVENT_BYTES
    if too_long or not _DOCUMENT.match(head) or _LINE_BY_ITSELF.search(_ended(head)):
        return lines_of(source)
    return None


def _ended(head: str) -> str:
    """A head that may stop short of its file's end must not look as if it ended there."""
    return head + "," if len(head) > HEAD_CHARACTERS and head.count("\n") > 1 else head
