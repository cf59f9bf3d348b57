"""Debezium's change events and Kafka Connect's rows, as events. Columns map as a table's do."""

import datetime
import logging
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.input_file import NamedInput
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.tables.header import Header
from p2v_stream.formats.tables.metadata import metadata_in
from p2v_stream.formats.tables.rows import deletion_of, event_of

UNAVAILABLE = "__debezium_unavailable_value"  # stands for a long value that has not changed
FULL_ROWS = "set REPLICA IDENTITY FULL on its table"
_EPOCH = datetime.date(1970, 1, 1)
_DAY_MS = 86_400_000
_UNITS_IN_A_DAY = {  # by the end of a type's name, which Debezium and Connect share
    "Date": 1,
    "Timestamp": _DAY_MS,
    "MicroTimestamp": _DAY_MS * 10**3,
    "NanoTimestamp": _DAY_MS * 10**6,
}
_COUNT = re.compile(r"-?[0-9]{5,19}(?:\.0)?")  # a table would take it for a spreadsheet's date
_EARLIEST_YEAR = 1800  # that a bare number is taken for

log = logging.getLogger(__name__)


def is_change(record: object) -> bool:
    """No event looks like one, since it has no id of its own."""
    if not isinstance(record, dict) or not {"id", "citing", "cited"}.isdisjoint(record):
        return False
    return (
        {"schema", "payload"} <= record.keys()
        or {"op", "source"} <= record.keys()
        or ("op" in record and not {"before", "after"}.isdisjoint(record))
    )


def payload_of(record: object) -> object:
    """Without the envelope that holds its schema, if it has one."""
    is_wrapped = isinstance(record, dict) and record.keys() == {"schema", "payload"}
    return record["payload"] if isinstance(record, dict) and is_wrapped else record


def from_change(source: NamedInput, record: Fields) -> list[Fields]:
    """The event that a change stands for. A change that is not about a row gives none."""
    change, schema = record.get("payload", record), record.get("schema")
    if not isinstance(change, dict):
        raise InvalidEvent("its payload is not a change or a row")
    if "op" not in change:  # the connector has been told to send only the new row
        return [_upsert(change, schema, source)]
    match change["op"], change.get("before"), change.get("after"):
        case "c" | "r" | "u", _, dict() as row:
            return [_upsert(row, _field(schema, "after"), source)]
        case "d", row, _:
            if not (deletion := isinstance(row, dict) and from_key(row, source.columns)):
                raise InvalidEvent(f"the deleted row lacks its id; {FULL_ROWS}")
            return [deletion]
        case "m", _, _:
            return []
        case "t", _, _:
            raise InvalidEvent("a table was truncated, which deletes no paper; delete its rows")
    raise InvalidEvent(f"a change with op {str(change['op'])[:20]!r} has no row to apply")


def from_key(key: Fields, columns: Mapping[str, str]) -> Fields | None:
    """The deletion of the paper or citation that these columns name, if they do."""
    header = _header(key, columns)
    return None if _lacks_a_named_id(header, columns) else deletion_of(header, _cells(header, key))


def _upsert(row: Fields, schema: Any, source: NamedInput) -> Fields:
    header = _header(row, source.columns)
    if header.missing:
        raise InvalidEvent(f"it has no column {header.missing[0]!r}, only {_listed(row)}")
    if not header.is_usable or header.lost_end:
        raise InvalidEvent(
            "it has no column for an id, a DOI or a title, nor two for citing and cited; name "
            f"them with --column FIELD=COLUMN. Its columns are {_listed(row)}"
        )
    source.note_unread(header.unread)
    cells = _cells(header, row)
    published = cells.get("published")
    if type(published) is int or _COUNT.fullmatch(str(published)):
        number = int(str(published).removesuffix(".0"))
        column = header.names[header.places["published"]]
        cells["published"] = _date(number, column, _field(schema, column))
    lists = [cells[name] for name in ("references", "reference_texts") if name in cells]
    if lists and None not in lists:  # a row holds all that it has
        cells.setdefault("references_complete", True)
    own, values = cells.pop("metadata", {}), [*row.values()]
    emptied = {name: "" for name, at in header.metadata.items() if values[at] in (None, "")}
    event, metadata = event_of(header, cells), emptied | metadata_in(own, has_types=True)
    return event | {"metadata": metadata} if metadata else event


def _cells(header: Header, row: Fields) -> Fields:
    values = (None if value in (UNAVAILABLE, [UNAVAILABLE]) else value for value in row.values())
    return header.pick(list(values))


def _lacks_a_named_id(header: Header, columns: Mapping[str, str]) -> bool:
    """Then its own column `id` is only the table's key, and may be another paper's id."""
    return not header.lists_links and columns.get("id") in header.missing


def _date(number: int, column: str, schema: Any) -> int | str:
    """A date is sent as a count since 1970, whose unit only the schema gives."""
    if schema:
        units = _UNITS_IN_A_DAY.get(str(schema.get("name")).rpartition(".")[2])
    elif _EARLIEST_YEAR <= number <= datetime.date.today().year + 1:
        units = None
        _warn_of_years(column)
    elif 10**7 <= number < 10**8:  # as in 20190906
        units = None
    else:  # the largest unit that gives a date within 300 years
        units = next((n for n in _UNITS_IN_A_DAY.values() if abs(number) < 110_000 * n), None)
    return str(_EPOCH + datetime.timedelta(number // units)) if units else number


@cache
def _warn_of_years(column: str) -> None:
    log.warning(
        "Numbers such as 2019 in the column %r are taken as years, but a DATE in 1975 is sent as "
        "one too. Give --column year=%s, or let the connector send schemas.",
        *(column, column),
    )


def _field(schema: Any, name: str) -> Any:
    fields = schema.get("fields") if isinstance(schema, dict) else None
    return next((field for field in fields or () if field.get("field") == name), None)


def _header(row: Fields, columns: Mapping[str, str]) -> Header:
    return _remembered_header(tuple(row), tuple(columns.items()))


@lru_cache(maxsize=16)
def _remembered_header(names: tuple[str, ...], columns: tuple[tuple[str, str], ...]) -> Header:
    return Header.of(names, dict(columns))


def _listed(row: Fields) -> str:
    return ", ".join(row)[:300]
