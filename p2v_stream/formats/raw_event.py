"""What a reader finds in a file: events, and records that must be set aside."""

import json
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic_core import PydanticSerializationError, to_json

from p2v_stream.events.delta import Rejection
from p2v_stream.events.omissions import WRONG_FORM, Dropped, Omissions, read_leniently
from p2v_stream.events.schema import MAX_EVENT_BYTES, InvalidEvent

Fields = dict[str, Any]
Convert = Callable[[Any], Iterable[Fields]]
Valid = TypeVar("Valid")

NOT_UTF8 = "not UTF-8 text; save the file again as UTF-8"
TOO_LONG = f"longer than the limit of {MAX_EVENT_BYTES >> 20} MiB"
DROPPED: Any = object()  # the key under which a reader tells `converted` what an event has lost
CHARACTERS_KEPT = 2000  # of a record that is set aside


@dataclass(slots=True)
class RawEvent:
    place: str
    value: object  # an event that is not yet validated, or the `InvalidEvent` that stands for one
    line: bytes  # the same as a message
    extra: bool = False  # whether it came inside the record of the event before it
    dropped: Dropped | None = None  # the fields that its reader could not read

    def validated(
        self, validate: Callable[[object, Omissions], Valid], omissions: Omissions
    ) -> Valid | Rejection:
        try:
            return self.checked(validate, omissions)
        except InvalidEvent as error:
            return Rejection(reason=str(error), place=self.place)

    def checked(
        self, validate: Callable[[object, Omissions], Valid], omissions: Omissions
    ) -> Valid:
        if isinstance(self.value, InvalidEvent):
            raise self.value
        omissions.place = self.place
        valid = validate(self.value, omissions)
        if self.dropped:
            omissions.note(self.dropped)
        return valid


def with_dropped(event: Fields, dropped: Dropped) -> Fields:
    return event | {DROPPED: event.get(DROPPED, {}) | dropped} if dropped else event


def lenient(convert: Convert, essential: Container[str] = ()) -> Convert:
    """For records that are dicts: a key that `convert` cannot read costs only that key."""

    def convert_the_rest(record: Any) -> Iterable[Fields]:
        if not isinstance(record, dict):
            return convert(record)
        events, dropped = read_leniently(lambda part: list(convert(part)), record, essential)
        return [with_dropped(events[0], dropped), *events[1:]] if events else []

    return convert_the_rest


def converted(place: str, convert: Convert, record: object) -> list[RawEvent]:
    """The events that a record stands for, or else its rejection."""
    try:
        events: list[Any] = list(convert(record))
        dropped = [event.pop(DROPPED, None) if type(event) is dict else None for event in events]
        lines = list(map(to_json, events))
    except InvalidEvent as error:
        return [unreadable(place, str(error), record)]
    except (PydanticSerializationError, UnicodeError):
        return [unreadable(place, NOT_UTF8, record)]
    except WRONG_FORM as error:
        return [unreadable(place, f"a field is missing or has the wrong form ({error})", record)]
    if any(len(line) > MAX_EVENT_BYTES for line in lines):
        return [unreadable(place, TOO_LONG, record)]
    return [RawEvent(place, event, lines[n], n > 0, dropped[n]) for n, event in enumerate(events)]


def unreadable(place: str, reason: str, record: object) -> RawEvent:
    """Its message has no id, so that ingest rejects it too."""
    reason, text = (
        part.encode(errors="backslashreplace").decode()
        for part in (reason, str(record)[:CHARACTERS_KEPT])
    )
    message = json.dumps({"unreadable": reason, "record": text})
    return RawEvent(place, InvalidEvent(reason), message.encode())
