"""Which papers a question is asked among.

`Filters` declares the keyword arguments, and the commands' flags and the routes' parameters are
made from it. A new filter needs a key there and its rule in `Filter`.
"""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, NamedTuple, TypedDict

import numpy as np

from p2v_stream.answers.people.named import papers_under
from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.events.metadata import folded
from p2v_stream.library.dates import UNDATED, last_day
from p2v_stream.library.ids import Status
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows, as_rows

Scalar = str | int | float | bool
Where = Mapping[str, Scalar | Iterable[Scalar]] | Iterable[str]
When = int | str | datetime.date

BUILT_IN = ("venue", "author")
NOT = "!"  # ends the name of a field that must hold none of its values
MOST_VALUES, MOST_EXCLUDED, FIELDS_LISTED = 1000, 100_000, 50
_DATE = re.compile(r"\d{1,4}|\d{4}(-\d\d?){1,2}", re.ASCII)


class Typed(NamedTuple):
    """How an argument is typed in a command or an address."""

    form: str
    help: str
    repeats: bool = False


class Filters(TypedDict, total=False):
    """The keyword arguments that keep a question within some papers.

    Attributes
    ----------
    where
        Values of `venue`, `author` or metadata fields to keep, as in `{"shelf": ["A", "B"]}`, or
        conditions, as in `["shelf=A", "venue!=Nature"]`.
    since, until
        The first and the last year, month or day of publication to keep, as in 2020 or "2020-03".
    exclude
        The ids of papers to leave out.
    """

    where: Annotated[
        Where | None,
        Typed("FIELD=VALUE", "Keep this venue, author or metadata; != leaves it out", repeats=True),
    ]
    since: Annotated[When | None, Typed("DATE", "The first year, month or day to keep")]
    until: Annotated[When | None, Typed("DATE", "The last year, month or day to keep")]
    exclude: Annotated[
        str | int | Iterable[str | int] | None, Typed("ID", "Leave this paper out", repeats=True)
    ]


TYPED: dict[str, Typed] = {
    name: hint.__metadata__[0] for name, hint in Filters.__annotations__.items()
}


@dataclass(frozen=True)
class Filter:
    """Checked `Filters`. Both dates count, and leave out undated papers."""

    since: int | str | None = None
    until: int | str | None = None
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each folded field, with its values
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        first, last = self._days
        if first > last:
            raise P2VError(f"There are no days from {self.since} to {self.until}.")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Filter":
        for name in sorted(given.keys() - TYPED.keys()):
            raise TypeError(f"Unexpected keyword argument {name!r}. Filters: {', '.join(TYPED)}.")
        excluded = _several(() if given.get("exclude") is None else given["exclude"])
        if len(excluded) > MOST_EXCLUDED:
            raise P2VError(f"A filter leaves out at most {MOST_EXCLUDED:,} ids.")
        return cls(
            since=_date("since", given.get("since")),
            until=_date("until", given.get("until")),
            where=_fields(given.get("where") or {}),
            exclude=tuple(canonical_id(_text(id)) for id in excluded),
        )

    def arguments(self) -> dict[str, Any]:
        """What `of` takes, in JSON's types."""
        where = {field: [*values] for field, values in self.where}
        return vars(self) | {"where": where, "exclude": [*self.exclude]}

    def __bool__(self) -> bool:
        return self != EVERY_PAPER

    def mask(self, snapshot: Snapshot) -> Mask | None:
        """For each of the library's rows, or None if all pass."""
        if not self:
            return None
        self.check(snapshot)
        allowed = self.among(snapshot.dates.days.values, partial(_holders, snapshot))
        allowed[[row for row in map(snapshot.ids.find, self.exclude) if row is not None]] = False
        return allowed

    def papers(self, snapshot: Snapshot, rows: Rows | None = None) -> Rows:
        """Those of the rows, or of all, that are papers and pass."""
        return self.passing(snapshot, snapshot.ids.having(Status.PAPER, rows))

    def passing(self, snapshot: Snapshot, rows: Rows) -> Rows:
        allowed = self.mask(snapshot)
        return rows if allowed is None else rows[allowed[rows]]

    @property
    def only_leaves_out(self) -> bool:
        """If so, a work passes although the library knows none of its fields."""
        return bool(self.among(as_rows([UNDATED]), lambda *_: as_rows([]))[0])

    def among(self, days: Rows, holders: Callable[[str, str], Rows]) -> Mask:
        """By dates and fields alone. `holders` gives the places of those with a field's value."""
        allowed = np.ones(len(days), np.bool_)
        if (self.since, self.until) != (None, None):
            first, last = self._days
            allowed = (days >= first) & (days <= last)
        for field, values in self.where:
            holds = np.zeros(len(days), np.bool_)
            for value in values:
                holds[holders(field.removesuffix(NOT), value)] = True
            allowed &= ~holds if field.endswith(NOT) else holds
        return allowed

    def check(self, snapshot: Snapshot) -> None:
        """Raises for a field that no paper has."""
        if own := {field.removesuffix(NOT) for field, _ in self.where} - {*BUILT_IN}:
            known = dict.fromkeys([*BUILT_IN, *snapshot.library.facets.fields()])
            for field in sorted(own - {*map(folded, known)}):
                more = f", and {len(known) - FIELDS_LISTED:,} more" * (len(known) > FIELDS_LISTED)
                years = " Dates are chosen with since and until." * (field in ("year", "published"))
                raise P2VError(
                    f"No paper has the field {field[:100]!r}. The fields are: "
                    f"{', '.join([*known][:FIELDS_LISTED])}{more}.{years}"
                )

    @property
    def _days(self) -> tuple[int, int]:
        first = last_day(f"{self.since}-01-01") if self.since else UNDATED + 1
        return first, last_day(str(self.until or datetime.MAXYEAR))


EVERY_PAPER = Filter()


def _date(name: str, given: When | None) -> int | str | None:
    """A year as a number, and a month or a day as text."""
    if given is None:
        return None
    text = f"{given:%Y-%m-%d}" if isinstance(given, datetime.date) else str(given).strip()
    text = text.removesuffix(".0")  # a year from a table's column of floats
    with suppress(ValueError):
        if _DATE.fullmatch(text):
            parts = [*map(int, text.split("-"))]
            day = datetime.date(*[*parts, 1, 1][:3])
            return day.year if len(parts) == 1 else day.isoformat()[: 1 + 3 * len(parts)]
    raise P2VError(
        f"`{name}` must be a year, a month or a day, as in 2020 or 2020-03-15, not {text[:50]!r}."
    )


def _fields(where: Where) -> tuple[tuple[str, tuple[str, ...]], ...]:
    fields: dict[str, list[str]] = {}
    pairs = where.items() if isinstance(where, Mapping) else map(_condition, _several(where))
    for field, given in pairs:
        name, values = field.strip().removesuffix(NOT).strip(), _several(given)
        if not values or any(value is None or not _text(value) for value in values):
            raise P2VError(f"The filter on {name!r} has no value.")
        sign = NOT * field.strip().endswith(NOT)
        fields.setdefault(folded(name) + sign, []).extend(map(_text, values))
    if sum(map(len, fields.values())) > MOST_VALUES:
        raise P2VError(f"A filter has at most {MOST_VALUES:,} values.")
    return tuple((field, tuple(values)) for field, values in fields.items())


def _condition(typed: object) -> tuple[str, str]:
    field, sign, value = (text := _text(typed)).partition("=")
    if not (sign and isinstance(typed, str) and field.removesuffix(NOT).strip()):
        raise P2VError(f"A filter is FIELD=VALUE, as in venue=Nature, not {text[:100]!r}.")
    return field, value


def _several(given: object) -> list[Any]:
    return [*given] if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _text(value: object) -> str:
    return str(value).strip().encode(errors="replace").decode()


def _holders(snapshot: Snapshot, field: str, value: str) -> Rows:
    rows = snapshot.library.facets.holders(field, folded(value), len(snapshot.ids))
    if field != "author":
        return rows
    return np.concatenate([rows, papers_under(snapshot, value)])
