"""Debezium's change events and Kafka Connect's rows, as events. Columns map as a table's do."""

from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.files.input_file import NamedInput
from p2v_stream.formats.raw_event import Fields, with_dropped
from p2v_stream.formats.tables.change_values import (
    check_not_base64,
    date_in,
    decoded,
    is_unavailable,
)
from p2v_stream.formats.tables.header import Header, told_day_first
from p2v_stream.formats.tables.metadata import metadata_in
from p2v_stream.formats.tables.rows import deletion_of, event_of

FULL_ROWS = "set REPLICA IDENTITY FULL on its table"
KEY_BY_ID = "make those columns the key with message.key.columns"
UNWRAPPED = frozenset({"__deleted", "__op"})  # what ExtractNewRecordState may add to a row

_IDS = ("id", "doi", "arxiv", "url", "accession", "pmid", "citing", "cited")
_MAY_BE_NUMERIC = (*_IDS, "references", "aliases", "merged_into", "published", "year", "volume")
_FILLERS = (None, "", 0, "0", "AA==")  # for the columns that a delete does not give
_LEFT_OUT = f"Debezium left out this long value when the row's key changed; {FULL_ROWS}"


def is_change(record: object) -> bool:
    """An envelope has no id of its own, and a bare row shows itself by what only Debezium adds."""
    if not isinstance(record, dict):
        return False
    if not UNWRAPPED.isdisjoint(record) or any(map(is_unavailable, record.values())):
        return True
    return record.keys() == {"schema", "payload"} or _is_envelope(record)


def _is_envelope(change: Fields) -> bool:
    is_marked = "op" in change and not {"before", "after", "source"}.isdisjoint(change)
    return is_marked and {"id", "citing", "cited"}.isdisjoint(change)


def payload_of(record: object) -> object:
    """Without the wrapping that holds its schema, if it has one."""
    return _unwrapped(record)[0]


def _unwrapped(record: Any) -> tuple[Any, Any]:
    is_wrapped = isinstance(record, dict) and record.keys() == {"schema", "payload"}
    return (record["payload"], record["schema"]) if is_wrapped else (record, None)


def is_deletion(record: object) -> bool:
    if not isinstance(change := payload_of(record), dict):
        return False
    op = change["op"] if _is_envelope(change) else change.get("__op")
    return op == "d" or change.get("__deleted") in ("true", True)


def from_change(
    source: NamedInput, record: Fields, key: object = None, has_new_key: bool = False
) -> list[Fields]:
    """The events that a change stands for: none if it is not about a row, two if an id changed."""
    change, schema = _unwrapped(record)
    if not isinstance(change, dict):
        raise InvalidEvent("its payload is not a change or a row")
    if not _is_envelope(change):  # ExtractNewRecordState has left only the row
        row = _Row(change, schema, source.columns)
        if is_deletion(change):
            return [row.deletion(key)]
        return [row.upsert(source, is_new=has_new_key or change.get("__op") == "c")]
    before, after = (
        _Row(change[name], _fields(schema).get(name), source.columns)
        if isinstance(change.get(name), dict)
        else None
        for name in ("before", "after")
    )
    match change["op"]:
        case "c" | "r" | "u" if after:
            event, old = after.upsert(source, is_new=change["op"] == "c"), before and before.named()
            if old and old != after.named() and old.get("id") not in event.get("aliases", ()):
                return [old, event]
            return [event]
        case "d":
            return [(before or _Row({}, None, source.columns)).deletion(key)]
        case "m":
            return []
        case "t":
            raise InvalidEvent("a table was truncated, which deletes no paper; delete its rows")
    raise InvalidEvent(f"a change with op {str(change['op'])[:20]!r} has no row to apply")


def from_key(key: object, columns: Mapping[str, str]) -> Fields | None:
    """The deletion of the paper or citation that a message's key names, if it does."""
    return _Row(*_unwrapped(key), columns).named(key)


class _Row:
    def __init__(self, given: Fields, schema: Any, columns: Mapping[str, str]) -> None:
        self._given = {name: value for name, value in given.items() if not name.startswith("__")}
        self._schemas, self._columns = _fields(schema), columns
        self._header = _header(tuple(self._given), tuple(columns.items()))
        self._names = list(self._given)

    def upsert(self, source: NamedInput, is_new: bool) -> Fields:
        header, has = self._header, ", ".join(self._names)[:300]
        if header.missing:
            raise InvalidEvent(f"it has no column {header.missing[0]!r}, only {has}")
        if not header.is_usable or header.lost_end:
            raise InvalidEvent(
                "it has no column for an id, a DOI or a title, nor two for citing and cited; name "
                f"them with --column FIELD=COLUMN. Its columns are {has}"
            )
        source.note_unread(() if header.lists_links else header.unread)  # a link has no metadata
        values = {at: self._value(at) for at in header.used}
        left_out = {at for at, value in values.items() if is_unavailable(value)}
        kept = (None if at in left_out else values.get(at) for at in range(len(self._names)))
        cells = header.pick(list(kept))
        if (at := header.places.get("published")) is not None:
            cells["published"] = date_in(self._names[at], cells["published"], bool(self._schemas))
        lists = [cells[name] for name in ("references", "reference_texts") if name in cells]
        if lists and None not in lists:  # a row holds all that it has
            cells.setdefault("references_complete", True)
        own = {
            n: float(v) if type(v) is Decimal else v for n, v in cells.pop("metadata", {}).items()
        }
        emptied = {name: "" for name, at in header.metadata.items() if values[at] in (None, "")}
        event = event_of(header, cells, told_day_first(self._columns))
        if metadata := emptied | metadata_in(own, has_types=True):
            event["metadata"] = metadata
        return with_dropped(event, {self._names[at]: _LEFT_OUT for at in left_out if is_new})

    def deletion(self, key: object) -> Fields:
        by_key = isinstance(payload_of(key), dict) and from_key(key, self._columns)
        # The number of a row of links is no paper's id.
        if by_key and (not self._header.lists_links or "citing" in by_key):
            return by_key
        if deletion := self.named(key):
            return deletion
        lacks = "the ends of its link" if self._header.lists_links else "its id"
        raise InvalidEvent(f"the deleted row lacks {lacks}; {FULL_ROWS}")

    def named(self, key: object = None) -> Fields | None:
        """The deletion of what an old row stood for, unless its ids may be mere fillers.

        Without the full row, a NOT NULL column outside the key holds 0 or its default.
        """
        header, in_key = self._header, payload_of(key)
        if not header.lists_links and self._columns.get("id") in header.missing:
            return None  # its own column `id` is only the table's key, and may be another paper's
        places = {f: at for f, at in header.places.items() if f in (*_IDS, "title", "abstract")}
        real = {field for field, at in places.items() if not self._is_filler(at)}
        if isinstance(in_key, dict):
            keyed = {field for field, at in places.items() if self._names[at] in in_key}
            # A key that the connector was told to make may be filled in too.
            is_sound = bool(real) or not (header.lists_links or "id" in self._columns)
        else:
            keyed, is_sound = set() if header.has("id") else real & {"citing", "cited"}, False
        is_full = bool(real & {"title", "abstract", "citing", "cited"} - keyed)
        trusted = places.keys() if is_full else real | (keyed if is_sound else set())
        return deletion_of(header, {f: self._value(places[f]) for f in _IDS if f in trusted})

    def _is_filler(self, place: int) -> bool:
        schema = self._schemas.get(name := self._names[place], {})
        value = self._given[name]
        return decoded(value, schema) in _FILLERS or value == schema.get("default")

    def _value(self, place: int) -> Any:
        value = self._given[name := self._names[place]]
        if is_unavailable(value):
            return value
        if not self._schemas:
            may_be_id = place in map(self._header.places.get, _MAY_BE_NUMERIC)
            if may_be_id or place in self._header.metadata.values():
                check_not_base64(name, value, is_id=may_be_id)
        return decoded(value, self._schemas.get(name))


def _fields(schema: Any) -> Fields:
    """A struct's schemas, by their fields' names."""
    fields = schema.get("fields") if isinstance(schema, dict) else None
    return {field["field"]: field for field in fields or ()}


@lru_cache(maxsize=16)
def _header(names: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> Header:
    return Header.of(names, dict(columns))
