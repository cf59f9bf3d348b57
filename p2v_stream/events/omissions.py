"""The one rule for optional fields: one that cannot be read costs that field, and is counted."""

import logging
from collections import Counter
from collections.abc import Callable, Container, Iterable
from typing import Any, TypeVar

from pydantic import ValidationError

from p2v_stream.errors import P2VError, explain

Result = TypeVar("Result")
Dropped = dict[str, str]  # why, by the field's name

# What code raises on meeting a value of a form that it does not expect.
WRONG_FORM = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
MOST_NAMES, LONGEST_NAME = 100, 100  # in a count. Further names are counted together
MOST_ITEMS = 1000  # a longer list with a bad item is dropped whole, which is quicker
OTHERS = "(others)"

log = logging.getLogger(__name__)


def read_leniently(
    read: Callable[[dict[str, Any]], Result], record: dict[str, Any], essential: Container[str] = ()
) -> tuple[Result, Dropped]:
    """What `read` makes of the record, without the fields and items for which it raises.

    It raises if an `essential` field is at fault, or if no part of the record can be read.

    >>> read_leniently(lambda part: sum(part.get("a", [])), {"a": [1, "two", 3]})[0]
    4
    """
    try:
        return read(record), {}
    except (P2VError, *WRONG_FORM) as error:
        failure = error

    def fault(fields: dict[str, Any]) -> str | None:
        try:
            read(fields)
        except (P2VError, *WRONG_FORM) as error:
            return reason_of(error)
        return None

    # Each field is tried beside the least that makes a record, such as its id.
    least = {name: value for name, value in record.items() if name in essential}
    starts = [least, *(least | {name: value} for name, value in record.items())]
    if (start := next((fields for fields in starts if not fault(fields)), None)) is None:
        raise failure
    kept, dropped = dict(record), Dropped()
    for name, value in record.items():
        if name not in start and (reason := fault(start | {name: value})):
            dropped[name] = reason.removeprefix(f"{name}: ")
            if part := _readable_part(value, lambda part, at=name: not fault(start | {at: part})):
                kept[name] = part
            else:
                del kept[name]
    if "references" in dropped or "reference_texts" in dropped:
        kept.pop("references_complete", None)  # or the references that are stored would go too
    return read(kept), dropped


def _readable_part(value: Any, is_readable: Callable[..., bool]) -> Any:
    if not isinstance(value, list | tuple | dict) or len(value) > MOST_ITEMS:
        return None
    if not isinstance(value, dict):
        return [item for item in value if is_readable([item])]
    part: dict[Any, Any] = {}
    for name, item in value.items():
        part |= {name: item} if is_readable(part | {name: item}) else {}
    return part


def reason_of(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return explain(error)
    return str(error) if isinstance(error, P2VError) else f"it has the wrong form ({error})"


class Omissions:
    """Counts what was left out of the records that were kept."""

    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()
        self.place = ""  # of the record that is being read
        self._examples: dict[str, str] = {}

    def note(self, dropped: Dropped, unknown: Iterable[object] = ()) -> None:
        for name, reason in dropped.items():
            example = f"{self.place}: {reason}".removeprefix(": ")
            self._examples.setdefault(_count(self.dropped, name), printable(example[:500]))
        for key in unknown:
            _count(self.unknown, key)

    def add(self, later: "Omissions") -> None:
        for name, count in later.dropped.items():
            self._examples.setdefault(_count(self.dropped, name, count), later._examples[name])
        for name, count in later.unknown.items():
            _count(self.unknown, name, count)

    def log(self) -> None:
        for name, count in self.dropped.most_common():
            log.warning(
                "Dropped what could not be read of the field %s, in %s. The first is %s",
                *(name, _records(count), self._examples[name]),
            )
        if self.unknown:
            keys = (f"{key} ({_records(count)})" for key, count in self.unknown.most_common())
            log.warning(
                'Unknown keys, which are not kept: %s. Fields of your own go under "metadata".',
                ", ".join(keys),
            )


def _count(counts: Counter[str], key: object, more: int = 1) -> str:
    name = printable(str(key)[:LONGEST_NAME])
    name = name if name in counts or len(counts) < MOST_NAMES else OTHERS
    counts[name] += more
    return name


def printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)[1:-1]


def _records(count: int) -> str:
    return f"{count:,} record{'s' * (count != 1)}"
