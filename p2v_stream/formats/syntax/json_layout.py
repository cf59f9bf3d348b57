"""Whether JSON has a record on each line, or is one document."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise

from p2v_stream.events.schema import MAX_EVENT_BYTES, InvalidEvent, parse_json
from p2v_stream.formats.files.input_file import HEAD_CHARACTERS, InputFile
from p2v_stream.formats.syntax.json_document import IDENTIFYING, JsonDocument, first_tokens


def lines_of(source: InputFile, document: JsonDocument) -> Iterable[tuple[str, bytes]] | None:
    """The source's records, if each has a line to itself: a bad line spoils only itself."""
    lines = [line for line in map(str.strip, source.head.split("\n")) if line] or [""]
    if (record := _object_on(lines[0])) is not None:
        is_small = len(lines[0]) < MAX_EVENT_BYTES // 4  # so later pages will fit the limit too
        if is_small or not IDENTIFYING.isdisjoint(record):
            return _every_line(source)
    if document.starts_with_page(source.head):
        return None
    if lines[0] == "[" and len(lines) > 2 and all(map(_is_item, lines[1:3])):
        return _items(source)
    is_too_long = lines[0].startswith("{") and len(lines[0]) > MAX_EVENT_BYTES
    opening = first_tokens(source.head)
    if is_too_long or not (opening[:1] == ["start_array"] or opening == ["start_map", "map_key"]):
        return _every_line(source)
    # Inside a document, a comma or a closing bracket would follow an object.
    is_all = len(source.head) <= HEAD_CHARACTERS or len(lines) < 2
    for line, after in pairwise([*lines, "" if is_all else ","]):
        if not after.startswith((",", "]", "}")) and _is_braced(line):
            return _every_line(source)
    return None


def _object_on(line: str) -> dict[str, object] | None:
    with suppress(InvalidEvent):
        if isinstance(record := parse_json(line.encode(errors="surrogateescape")), dict):
            return record
    return None


def _is_braced(line: str) -> bool:
    """It need not be valid: the line that is not will be set aside by itself."""
    return line.startswith("{") and line.endswith("}")


def _is_item(line: str) -> bool:
    return line == "]" or _is_braced(line.removesuffix("]").strip(", \t"))


def _items(source: InputFile) -> Iterator[tuple[str, bytes]]:
    for place, line in islice(_every_line(source), 1, None):
        if (item := line.strip(b", \t")) not in (b"", b"[", b"]", b"null"):
            yield place, item[:-1] if item.endswith(b"}]") else item


def _every_line(source: InputFile) -> Iterator[tuple[str, bytes]]:
    for line in source.lines():
        if not line.isspace():
            yield source.place, line.rstrip("\n").encode(errors="surrogateescape")
