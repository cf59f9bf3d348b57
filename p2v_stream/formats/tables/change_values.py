"""A database's values, as Debezium and Kafka Connect's JSON converter write them."""

import base64
import datetime
import hashlib
import json
import re
import uuid
from decimal import Decimal
from typing import Any

from p2v_stream.events.schema import InvalidEvent

UNAVAILABLE = "__debezium_unavailable_value"  # stands for a long value that has not changed
SEND_SCHEMAS = "value.converter.schemas.enable=true"

_BYTES = UNAVAILABLE.encode()
_PLACEHOLDERS = (  # the same, in the form of each type of column
    *(UNAVAILABLE, [UNAVAILABLE], list(_BYTES), list(map(str, _BYTES))),
    [str(uuid.UUID(bytes=hashlib.md5(_BYTES, usedforsecurity=False).digest(), version=3))],
    *(base64.b64encode(_BYTES).decode(), _BYTES.hex()),
    *({UNAVAILABLE: UNAVAILABLE}, json.dumps({UNAVAILABLE: UNAVAILABLE}, separators=(",", ":"))),
)
_EPOCH = datetime.datetime(1970, 1, 1)
_DAY_MS = 86_400_000
_UNITS_IN_A_DAY = {  # by the end of a type's name, which Debezium and Connect share
    "Date": 1,
    "Timestamp": _DAY_MS,
    "MicroTimestamp": _DAY_MS * 10**3,
    "NanoTimestamp": _DAY_MS * 10**6,
}
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\dZ")
_COUNT = re.compile(r"-?[0-9]{5,19}(?:\.0)?")
_COMPACT_DAY = re.compile(r"[12]\d{3}[01]\d[0-3]\d")
_PADDED = re.compile(r"(?:[A-Za-z0-9+/]{4}){0,2}[A-Za-z0-9+/](?:[AQgw]==|[A-Za-z0-9+/]{2}=)")
# Three bytes need no padding. Ids that people make have one case, or one capital at their start.
_UNPADDED = re.compile(r"(?![A-Z0-9]+$|[A-Z]?[a-z0-9]+$|.*/[0-9]+$)[A-Za-f][A-Za-z0-9+/]{3}")

is_unavailable = _PLACEHOLDERS.__contains__


def decoded(value: Any, schema: Any) -> Any:
    """A date as text, and a NUMERIC as a number or, with a fraction, as a `Decimal`."""
    kind = str(schema.get("name")).rpartition(".")[2] if schema else None
    if isinstance(value, list):
        return [decoded(item, schema and schema.get("items")) for item in value]
    if isinstance(value, dict) and value.keys() == {"scale", "value"}:
        return _number(value["value"], value["scale"])
    if isinstance(value, str) and kind == "Decimal":
        return _number(value, int(schema["parameters"]["scale"]))
    if isinstance(value, str) and _ISO_DAY.fullmatch(value):
        return value[:-1]
    if type(value) is int and kind in _UNITS_IN_A_DAY:
        return _time(value, _UNITS_IN_A_DAY[kind])
    return value


def check_not_base64(column: str, value: object, is_id: bool) -> None:
    """For a column that has no schema. Other text, such as "IoTs", may well mix its cases."""
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str) and (
            _PADDED.fullmatch(item) or (is_id and _UNPADDED.fullmatch(item))
        ):
            raise InvalidEvent(
                f"{item} in the column {column!r} may be a NUMERIC in base64; set "
                f"decimal.handling.mode=string, or {SEND_SCHEMAS} if it is text"
            )


def date_in(column: str, value: object, has_schema: bool) -> object:
    """Without a schema, a number is read only where just one unit makes it a paper's date."""
    if not (type(value) is int or _COUNT.fullmatch(str(value))):
        return value
    number, latest = int(str(value).removesuffix(".0")), datetime.date.today().year + 10
    if _COMPACT_DAY.fullmatch(str(number)) or (has_schema and 0 <= number <= latest):
        return number
    if has_schema:
        return f"the number {number}"  # which a table would take for a spreadsheet's day
    if number and not 1000 <= number <= latest:
        for units in _UNITS_IN_A_DAY.values():
            years = number / units / 365.25
            if -370 < years < latest - 1970 and (units == 1 or abs(years) > 1):
                return _time(number, units)
    raise InvalidEvent(
        f"{number} in the column {column!r} may be a year, or days or seconds since 1970; set "
        f"time.precision.mode=isostring or {SEND_SCHEMAS}, or give --column year={column}"
    )


def _number(text: str, scale: int) -> int | Decimal:
    digits = int.from_bytes(base64.b64decode(text, validate=True), signed=True)
    if abs(scale) > 1000:  # PostgreSQL's own limit
        raise ValueError(f"a NUMERIC has the scale {scale}")
    number = Decimal(f"{digits}e{-scale}")
    return int(number) if number == int(number) else number


def _time(count: int, units_in_a_day: int) -> str:
    try:
        time = _EPOCH + datetime.timedelta(seconds=count * 86_400 // units_in_a_day)
    except OverflowError:
        return "infinity"
    return time.isoformat(" ").removesuffix(" 00:00:00")
