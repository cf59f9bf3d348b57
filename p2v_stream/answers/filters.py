"""Which papers a question is asked among."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from p2v_stream.answers.people.named import papers_under
from p2v_stream.errors import P2VError
from p2v_stream.events.metadata import folded
from p2v_stream.library.dates import UNDATED, last_day
from p2v_stream.library.ids import Status
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows

Scalar = str | int | float | bool
Where = Mapping[str, Scalar | Iterable[Scalar]]

BUILT_IN = ("venue", "author")
MOST_VALUES, FIELDS_LISTED = 1000, 50


@dataclass(frozen=True)
class Filter:
    """Every field must hold one of its values. Both years count, and leave out undated papers."""

    since: int | None = None
    until: int | None = None
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each folded field, with its values

    def __post_init__(self) -> None:
        first, last = self._years
        if not 1 <= first <= last <= 9999:
            raise P2VError(f"There are no years from {first} to {last}.")

    @classmethod
    def of(cls, where: Where | None, since: int | None, until: int | None) -> "Filter":
        if not isinstance(where, Mapping | None):
            raise P2VError('where maps fields to values, as in {"venue": "Nature"}.')
        fields: dict[str, list[str]] = {}
        for field, given in (where or {}).items():
            are_several = isinstance(given, Iterable) and not isinstance(given, str)
            values = [*given] if isinstance(given, Iterable) and are_several else [given]
            if not values or any(value is None or not str(value).strip() for value in values):
                raise P2VError(f"The filter on {field!r} has no value.")
            texts = (str(value).strip().encode(errors="replace").decode() for value in values)
            fields.setdefault(folded(field), []).extend(texts)
        if sum(map(len, fields.values())) > MOST_VALUES:
            raise P2VError(f"A filter has at most {MOST_VALUES:,} values.")
        return cls(since, until, tuple((field, tuple(held)) for field, held in fields.items()))

    def __bool__(self) -> bool:
        return self != EVERY_PAPER

    def mask(self, snapshot: Snapshot) -> Mask | None:
        """For each of the library's rows, or None if all pass."""
        self.check(snapshot)
        return self.among(snapshot.dates.days.values, partial(_holders, snapshot)) if self else None

    def papers(self, snapshot: Snapshot, rows: Rows | None = None) -> Rows:
        """Those of the rows, or of all, that are papers and pass."""
        rows, allowed = snapshot.ids.having(Status.PAPER, rows), self.mask(snapshot)
        return rows if allowed is None else rows[allowed[rows]]

    def among(self, days: Rows, holders: Callable[[str, str], Rows]) -> Mask:
        """For papers of these days. `holders` gives the places of those with a field's value."""
        allowed = np.ones(len(days), np.bool_)
        if (self.since, self.until) != (None, None):
            first, last = self._years
            start = max(last_day(f"{first}-01-01"), UNDATED + 1)
            allowed = (days >= start) & (days <= last_day(str(last)))
        for field, values in self.where:
            holds = np.zeros(len(days), np.bool_)
            for value in values:
                holds[holders(field, value)] = True
            allowed &= holds
        return allowed

    def check(self, snapshot: Snapshot) -> None:
        """Raises for a field that no paper has."""
        if own := [field for field, _ in self.where if field not in BUILT_IN]:
            known = dict.fromkeys([*BUILT_IN, *snapshot.library.facets.fields()])
            for field in sorted({*own} - {*map(folded, known)}):
                more = f", and {len(known) - FIELDS_LISTED:,} more" * (len(known) > FIELDS_LISTED)
                years = " Years are chosen with since and until." * (field in ("year", "published"))
                raise P2VError(
                    f"No paper has the field {field[:100]!r}. The fields are: "
                    f"{', '.join([*known][:FIELDS_LISTED])}{more}.{years}"
                )

    @property
    def _years(self) -> tuple[int, int]:
        return self.since or 1, 9999 if self.until is None else self.until


EVERY_PAPER = Filter()


def where_of(conditions: Iterable[str] | None) -> dict[str, list[str]]:
    """As they are typed in a command or an address.

    >>> where_of(["collection=maths", "collection=physics", "open=true"])
    {'collection': ['maths', 'physics'], 'open': ['true']}
    """
    where: dict[str, list[str]] = {}
    for condition in conditions or ():
        field, sign, value = condition.partition("=")
        if not (sign and field.strip()):
            raise P2VError(f"A filter is FIELD=VALUE, as in venue=Nature, not {condition[:100]!r}.")
        where.setdefault(field.strip(), []).append(value)
    return where


def _holders(snapshot: Snapshot, field: str, value: str) -> Rows:
    rows = snapshot.library.facets.holders(field, folded(value), len(snapshot.ids))
    if field != "author":
        return rows
    return np.concatenate([rows, papers_under(snapshot, value)])
