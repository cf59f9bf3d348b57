"""What a Kafka message stands for: an event, a database's change, or a tombstone."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import (
    CitationDeletion,
    Event,
    InvalidEvent,
    PaperDeletion,
    parse_json,
    to_event,
)
from p2v_stream.formats.change_events import FULL_ROWS, from_change, from_key, is_change, payload_of
from p2v_stream.formats.input_file import NamedInput
from p2v_stream.formats.raw_event import Convert, converted
from p2v_stream.formats.tables.header import flag_to_keep
from p2v_stream.streaming.pacing import Every

REPORT_SECONDS = 300

log = logging.getLogger(__name__)


class MessageReader:
    """Reads messages, and counts what it leaves out of them."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self._source, self.omissions = NamedInput("the topics", columns), Omissions()
        self._now_and_then, self._logged = Every(REPORT_SECONDS), (0, 0, 0)

    def event_in(
        self, key: bytes | None, value: bytes | None, of_citations: bool, place: str = ""
    ) -> Event | None:
        """None if it changes nothing. Raises `InvalidEvent` if it must be set aside."""
        self.omissions.place = place
        record = None if value is None else parse_json(value)
        if value is None or (is_change(record) and payload_of(record) is None):
            deletion = self._tombstone(key)
            # There a key is the citing paper's id, or the number of a row of links.
            return None if of_citations and not isinstance(deletion, CitationDeletion) else deletion
        if is_change(record):
            event = self._converted(partial(from_change, self._source), record)
            if of_citations and isinstance(event, PaperDeletion):
                raise InvalidEvent(f"the deleted row lacks the ends of its link; {FULL_ROWS}")
            return event
        return to_event(record, self.omissions)

    def report(self, is_last: bool = False) -> None:
        """A new name is logged at once, and counts that have only risen now and then."""
        dropped, unknown, unread = (
            self.omissions.dropped,
            self.omissions.unknown,
            self._source.unread,
        )
        n_names, total = len(dropped) + len(unknown), dropped.total() + unknown.total()
        names_logged, total_logged, unread_logged = self._logged
        has_risen = total > total_logged and (is_last or self._now_and_then.is_due())
        if n_names > names_logged or has_risen:
            self.omissions.log()
            total_logged = total
        if len(unread) > unread_logged:
            log.warning(
                "Columns that are not read: %s. %s", ", ".join(unread), flag_to_keep(unread)
            )
        self._logged = n_names, total_logged, len(unread)

    def _tombstone(self, key: bytes | None) -> Event | None:
        if not key:
            raise InvalidEvent("it has no value, and no key that says what to delete", "json")
        named, columns = None, self._source.columns
        with suppress(InvalidEvent):
            named = payload_of(parse_json(key))
        if isinstance(named, dict):
            # If the key names nothing, the change before the tombstone has said what was deleted.
            return self._converted(lambda row: filter(None, [from_key(row, columns)]), named)
        is_json = isinstance(named, str) or (type(named) is int and key.startswith(b"{"))
        id = named if is_json else key.decode(errors="surrogateescape")
        if "id" in columns and str(id).isdecimal():  # the table's key, which may not be that column
            return None
        return to_event({"id": id, "deleted": True})

    def _converted(self, convert: Convert, record: object) -> Event | None:
        found = converted(self.omissions.place, convert, record)
        return found[0].checked(to_event, self.omissions) if found else None
