"""What a format is. Each module of `readers` sets `FORMAT` to one, and is found by itself."""

import json
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from p2v_stream.events.schema import MAX_EVENT_BYTES, InvalidEvent
from p2v_stream.formats import readers
from p2v_stream.formats.source import DamagedFile, Source

Fields = dict[str, Any]
Convert = Callable[[Any], Iterable[Fields]]

NOT_UTF8 = "not UTF-8 text; save the file again as UTF-8"
TOO_LONG = f"longer than the limit of {MAX_EVENT_BYTES >> 20} MiB"
CHARACTERS_KEPT = 2000  # of a record that is set aside


@dataclass(slots=True)
class Found:
    place: str
    value: object  # an event that is not yet validated, or the `InvalidEvent` that stands for one
    line: bytes  # the same as a message
    extra: bool = False  # whether it came inside the record of the event before it


@dataclass(frozen=True)
class FileFormat:
    """A format with a syntax of its own."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Found]]
    vagueness: int = 1  # formats are tried in this order


@dataclass(frozen=True)
class JsonFormat:
    """A service's JSON records, which are recognised one by one."""

    name: str
    marks: frozenset[str]  # a record with none of these keys is not shown to `recognises`
    recognises: Callable[[Fields], bool]
    convert: Convert
    pages: tuple[str, ...] = ()  # the paths of the arrays in which the service lists records


@cache
def formats() -> dict[str, FileFormat | JsonFormat]:
    modules = pkgutil.iter_modules(readers.__path__, f"{readers.__name__}.")
    found = [import_module(module.name).FORMAT for module in modules]
    return {format.name: format for format in found}


def converted(place: str, convert: Convert, record: object) -> list[Found]:
    """The events that a record stands for, or else its rejection."""
    try:
        events = list(convert(record))
        lines = list(map(to_json, events))
    except InvalidEvent as error:
        return [unreadable(place, str(error), record)]
    except (PydanticSerializationError, UnicodeError):
        return [unreadable(place, NOT_UTF8, record)]
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        return [unreadable(place, f"a field is missing or has the wrong form ({error})", record)]
    if any(len(line) > MAX_EVENT_BYTES for line in lines):
        return [unreadable(place, TOO_LONG, record)]
    return [Found(place, event, lines[n], extra=n > 0) for n, event in enumerate(events)]


def unreadable(place: str, reason: str, record: object) -> Found:
    """Its message has no id, so that ingest rejects it too."""
    reason, text = (
        part.encode(errors="backslashreplace").decode()
        for part in (reason, str(record)[:CHARACTERS_KEPT])
    )
    message = json.dumps({"unreadable": reason, "record": text})
    return Found(place, InvalidEvent(reason), message.encode())


def _blocks(source: Source, starts: Callable[[str], object]) -> Iterator[tuple[str, list[str]]]:
    """The lines from each start to the next, with their place. Each is cut just past the limit."""
    place, size = "", 0
    block: list[str] = []
    for line in source.lines():
        line = line.removeprefix("\ufeff")  # files that were joined keep their marks
        if starts(line):
            if block:
                yield place, block
            place, block, size = source.place, [], 0
        if place and size <= MAX_EVENT_BYTES:
            block.append(line)
            size += len(line)
    if block:
        yield place, block
    elif source.head.strip():
        cause = f"is {NOT_UTF8}" if source.is_binary else "holds no record of its format"
        raise DamagedFile(f"{source.name} {cause}")


def read_blocks(
    source: Source, starts: Callable[[str], object], convert: Convert
) -> Iterator[Found]:
    """For formats whose records are runs of lines. `convert` is given each one's text."""
    for place, lines in _blocks(source, starts):
        if len(text := "".join(lines)) > MAX_EVENT_BYTES:
            yield unreadable(place, TOO_LONG, text)
        else:
            yield from converted(place, convert, text)
