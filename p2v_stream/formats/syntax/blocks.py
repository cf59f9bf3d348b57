"""Formats whose records are runs of lines."""

from collections.abc import Callable, Iterator

from p2v_stream.events.schema import MAX_EVENT_BYTES
from p2v_stream.formats.files.input_file import DamagedFile, InputFile
from p2v_stream.formats.raw_event import (
    NOT_UTF8,
    TOO_LONG,
    Convert,
    RawEvent,
    converted,
    unreadable,
)


def read_blocks(
    source: InputFile, starts: Callable[[str], object], convert: Convert
) -> Iterator[RawEvent]:
    """`convert` is given each record's text."""
    for place, text in blocks(source, starts):
        yield from converted_block(place, convert, text)


def converted_block(place: str, convert: Convert, text: str) -> list[RawEvent]:
    if len(text) > MAX_EVENT_BYTES:
        return [unreadable(place, TOO_LONG, text)]
    return converted(place, convert, text)


def blocks(source: InputFile, starts: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """The text from each start to the next, with its place. Each is cut just past the limit."""
    place, size = "", 0
    block: list[str] = []
    for line in source.lines():
        line = line.removeprefix("\ufeff")  # files that were joined keep their marks
        if starts(line):
            if block:
                yield place, "".join(block)
            place, block, size = source.place, [], 0
        if place and size <= MAX_EVENT_BYTES:
            block.append(line)
            size += len(line)
    if block:
        yield place, "".join(block)
    elif source.head.strip():
        cause = f"is {NOT_UTF8}" if source.is_binary else "holds no record of its format"
        raise DamagedFile(f"{source.name} {cause}")
