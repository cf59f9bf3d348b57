"""What a reader finds in a file: events, and records that must be set aside."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic_core import PydanticSerializationError, to_json

from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import MAX_EVENT_BYTES, InvalidEvent

Fields = dict[str, Any]
Convert = Callable[[Any], Iterable[Fields]]
Valid = TypeVar("Valid")

NOT_UTF8 = "not UTF-8 text; save the file again as UTF-8"
TOO_LONG = f"longer than the limit of {MAX_EVENT_BYTES >> 20} MiB"
CHARACTERS_KEPT = 2000  # of a record that is set aside


@dataclass(slots=True)
class RawEvent:
    place: str
    value: object  # an event that is not yet validated, or the `InvalidEvent` that stands for one
    line: bytes  # the same as a message
    extra: bool = False  # whether it came inside the record of the event before it

    def validated(self, validate: Callable[[object], Valid]) -> Valid | Rejection:
        try:
            if isinstance(self.value, InvalidEvent):
                raise self.value
            return validate(self.value)
        except InvalidEvent as error:
            return Rejection(reason=str(error), place=self.place)


def converted(place: str, convert: Convert, record: object) -> list[RawEvent]:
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
    return [RawEvent(place, event, lines[n], extra=n > 0) for n, event in enumerate(events)]


def unreadable(place: str, reason: str, record: object) -> RawEvent:
    """Its message has no id, so that ingest rejects it too."""
    reason, text = (
        part.encode(errors="backslashreplace").decode()
        for part in (reason, str(record)[:CHARACTERS_KEPT])
    )
    message = json.dumps({"unreadable": reason, "record": text})
    return RawEvent(place, InvalidEvent(reason), message.encode())
