"""What a Kafka message stands for: an event, a database's change, or a tombstone."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import get_args

from p2v_stream.events.omissions import Omissions
from p2v_stream.events.schema import (
    CitationDeletion,
    Event,
    InvalidEvent,
    PaperDeletion,
    parse_json,
    to_event,
)
from p2v_stream.formats.files.input_file import NamedInput
from p2v_stream.formats.raw_event import Convert, converted
from p2v_stream.formats.tables.change_events import (
    FULL_ROWS,
    KEY_BY_ID,
    from_change,
    from_key,
    is_change,
    is_deletion,
    payload_of,
)
from p2v_stream.formats.tables.header import flag_to_keep
from p2v_stream.streaming.pacing import Every

REPORT_SECONDS = 300
DELETES_KEPT = 10_000  # until their tombstones come, which is at once if at all

_EVENT_KEYS = frozenset[str]().union(*(kind.model_fields for kind in get_args(Event)))

log = logging.getLogger(__name__)


class MessageReader:
    """Reads messages, and counts what it leaves out of them."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self._source, self.omissions = NamedInput("the topics", columns), Omissions()
        self._now_and_then, self._logged = Every(REPORT_SECONDS), (0, 0, 0)
        self._named_columns = {*columns.values()} - _EVENT_KEYS
        self._deleted: dict[tuple[bytes | None, bool], None] = {}

    def event_in(
        self,
        key: bytes | None,
        value: bytes | None,
        of_citations: bool,
        place: str = "",
        headers: Collection[str] = (),
    ) -> Event | None:
        """None if it changes nothing. Raises `InvalidEvent` if it must be set aside."""
        self.omissions.place = place
        follows_delete = self._deleted.pop((key, of_citations), False) is None
        record = None if value is None else parse_json(value)
        # ExtractNewRecordState's null arrives as JSON, with or without a schema around it.
        if payload_of(record) is None and (
            value is None or record or isinstance(_json_in(key), dict)
        ):
            return None if follows_delete else self._tombstone(key, of_citations)
        if not (is_change(record) or self._is_bare_row(record, key, headers)):
            return to_event(record, self.omissions)
        if key and is_deletion(record):
            self._deleted[key, of_citations] = None
            if len(self._deleted) > DELETES_KEPT:
                del self._deleted[next(iter(self._deleted))]
        has_new_key = "__debezium.oldkey" in headers
        convert = partial(from_change, self._source, key=_json_in(key), has_new_key=has_new_key)
        event = self._converted(convert, record)
        if of_citations and isinstance(event, PaperDeletion):
            raise InvalidEvent(f"the deleted row lacks the ends of its link; {FULL_ROWS}")
        return event

    def _is_bare_row(self, record: object, key: bytes | None, headers: Collection[str]) -> bool:
        """ExtractNewRecordState without schemas sends a row that can look like an event."""
        if not isinstance(record, dict):
            return False
        if any(name.startswith("__debezium.") for name in headers):
            return True
        return not _EVENT_KEYS.issuperset(record) and (
            not self._named_columns.isdisjoint(record) or isinstance(_json_in(key), dict)
        )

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

    def _tombstone(self, key: bytes | None, of_citations: bool) -> Event | None:
        if not key:
            raise InvalidEvent("it has no value, and no key that says what to delete", "json")
        columns, parsed = self._source.columns, _json_in(key)
        if isinstance(named := payload_of(parsed), dict):
            event = self._converted(lambda row: filter(None, [from_key(row, columns)]), parsed)
            if isinstance(event, CitationDeletion) or (event and not of_citations):
                return event
        elif of_citations:  # there a plain key is the citing paper's id
            return None
        else:
            is_json = isinstance(named, str) or (type(named) is int and key.startswith(b"{"))
            id = named if is_json else key.decode(errors="surrogateescape")
            # A number may be the table's own key, where another column holds the ids.
            if not ("id" in columns and str(id).isdecimal()):
                return to_event({"id": id, "deleted": True})
        raise InvalidEvent(
            f"the key of this deleted row is not a paper's id, nor a link's ends; {KEY_BY_ID}, "
            f"and {FULL_ROWS}"
        )

    def _converted(self, convert: Convert, record: object) -> Event | None:
        if len(found := converted(self.omissions.place, convert, record)) > 1:
            # The trainer takes one delta for each message.
            raise InvalidEvent(f"this update changes a paper's id, or a link's ends; {KEY_BY_ID}")
        return found[0].checked(to_event, self.omissions) if found else None


def _json_in(key: bytes | None) -> object:
    with suppress(InvalidEvent):
        return parse_json(key or b"")
    return None
