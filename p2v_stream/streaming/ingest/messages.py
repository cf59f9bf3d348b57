"""What a Kafka message stands for: an event, a database's change, or a tombstone."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from p2v_stream.events.schema import (
    CitationDeletion,
    Event,
    InvalidEvent,
    PaperDeletion,
    parse_json,
    to_event,
)
from p2v_stream.formats.change_events import FULL_ROWS, from_change, from_key, is_change, payload_of
from p2v_stream.formats.raw_event import Convert, converted


def event_in(
    key: bytes | None, value: bytes | None, columns: Mapping[str, str], of_citations: bool
) -> Event | None:
    """None if it changes nothing. Raises `InvalidEvent` if it must be set aside."""
    record = None if value is None else parse_json(value)
    if value is None or (is_change(record) and payload_of(record) is None):
        deletion = _tombstone(key, columns)
        # There a key is the citing paper's id, or the number of a row of links.
        return None if of_citations and not isinstance(deletion, CitationDeletion) else deletion
    if is_change(record):
        event = _converted(partial(from_change, columns=columns), record)
        if of_citations and isinstance(event, PaperDeletion):
            raise InvalidEvent(f"the deleted row lacks the ends of its link; {FULL_ROWS}")
        return event
    return to_event(record)


def _tombstone(key: bytes | None, columns: Mapping[str, str]) -> Event | None:
    if not key:
        raise InvalidEvent("it has no value, and no key that says what to delete", "json")
    named: object = None
    with suppress(InvalidEvent):
        named = payload_of(parse_json(key))
    if isinstance(named, dict):
        # If the key names nothing, the change before the tombstone has said what was deleted.
        return _converted(lambda row: filter(None, [from_key(row, columns)]), named)
    is_json = isinstance(named, str) or (type(named) is int and key.startswith(b"{"))
    id = named if is_json else key.decode(errors="surrogateescape")
    if "id" in columns and str(id).isdecimal():  # the table's own key, which may not be that column
        return None
    return to_event({"id": id, "deleted": True})


def _converted(convert: Convert, record: object) -> Event | None:
    for found in converted("", convert, record):
        if isinstance(found.value, InvalidEvent):
            raise found.value
        return to_event(found.value)
    return None
