"""What a destination for vectors must do, and the records that it is given."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, Protocol, TypedDict, get_args

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights

Kind = Literal["paper", "author", "alias"]


@dataclass(frozen=True)
class Papers:
    """Some papers, as columns."""

    keys: list[str]  # canonical ids
    rows: Rows  # in the library, for a sink that keeps something for each paper
    vectors: Vectors
    boosts: Vectors
    blank: Mask
    # Shape (n, 3): the expected citations and the interval's ends. (n, 0) if the library has
    # no forecasts. None if they are not known now, and the sink should keep those that it has.
    forecasts: Weights | None = None
    are_new: bool = False  # they have just arrived
    are_rewritten: bool = False  # their `Fields` may have changed

    def where(self, wanted: Mask) -> "Papers":
        columns = self.rows[wanted], self.vectors[wanted], self.boosts[wanted], self.blank[wanted]
        forecasts = None if self.forecasts is None else self.forecasts[wanted]
        keys = list(compress(self.keys, wanted))
        return Papers(keys, *columns, forecasts, self.are_new, self.are_rewritten)


@dataclass(frozen=True)
class Authors:
    """Some authors, as columns."""

    keys: list[str]  # ids, or folded names
    names: list[str]
    vectors: Vectors

    def where(self, wanted: Mask) -> "Authors":
        keys, names = (list(compress(column, wanted)) for column in (self.keys, self.names))
        return Authors(keys, names, self.vectors[wanted])


@dataclass(frozen=True)
class Aliases:
    """Some aliases, and the canonical ids of the papers that they reach."""

    keys: list[str]
    papers: list[str]

    def where(self, wanted: Mask) -> "Aliases":
        return Aliases(list(compress(self.keys, wanted)), list(compress(self.papers, wanted)))


Records = Papers | Authors | Aliases


@dataclass(frozen=True)
class Summary:
    """Describes the library at the end of a snapshot, which is one pass over all of it."""

    papers: int
    dimension: int
    space: str
    provisional: bool


class Fields(TypedDict):
    """What a paper can be filtered on."""

    venue: str | None
    published: str | None  # a day. A bare year or month counts to its end
    year: int | None
    metadata: dict[str, Any]


class PaperSource(Protocol):
    """The library, for a sink that needs more of it than the records that it is given."""

    @property
    def n_rows(self) -> int: ...

    @property
    def n_papers(self) -> int: ...

    def paper_rows(self, rows: Rows) -> Rows:
        """Those of the rows that are papers."""

    def papers(self, rows: Rows) -> Papers:
        """The records of those of the rows that are papers."""

    def fields(self, rows: Rows) -> list[Fields]: ...


class Writer(Protocol):
    """The trainer, and its right to the namespace. Redis decides that for every sink."""

    take_over: bool  # whether it was told to replace another library

    @property
    def library(self) -> str: ...

    @property
    def home(self) -> str:
        """Its folder's identity."""

    def allows_other_sinks(self) -> bool: ...

    def may_write_after(self, last_home: str | None) -> bool:
        """Given the folder that last wrote to a sink, if any has."""


class SinkFailure(P2VError):
    """The sink cannot be used for now. Whatever was not committed is forgotten."""


class SinkFull(SinkFailure):
    """The sink takes only deletions, until a `reset` succeeds."""


class Sink(Protocol):
    """A store that a `Publisher` keeps equal to the library. Any method may raise `SinkFailure`.

    It talks to its server inside `network_io`, with a timeout. `upsert` and `delete` only buffer.
    The members from `has_moved` on have defaults, for a sink that inherits from this class.
    """

    name: str  # for logs and metrics
    kinds: tuple[Kind, ...] = get_args(Kind)  # of the records that it takes
    holds_fields: bool = False  # if so, it is sent each paper whose `Fields` may have changed

    def upsert(self, records: Records) -> None:
        """Adds or replaces these records, by the next commit."""

    def delete(self, kind: Kind, keys: Iterable[str]) -> None:
        """Removes these keys, by the next commit. It may not hold them."""

    def commit(self, summary: Summary | None = None) -> None:
        """Returns once readers can see every change. A summary comes with a snapshot's last."""

    def is_intact(self, papers: list[str], n_papers: int | None) -> bool:
        """Whether it still holds all that was committed. `papers` are a few that it should have,
        and `n_papers` is how many, where that is known.
        """

    def reset(self) -> None:
        """Forgets what it assumed of its contents. They are then compared with the library."""

    def keys(self, kind: Kind) -> Iterator[str]:
        """All that it holds of this kind. Commits may come between two items."""

    def differs(self, records: Records) -> Mask:
        """Which of the records it lacks, or holds with other values. It may err towards True."""

    def has_moved(self, papers: Papers) -> Mask:
        """Which of these changed vectors and boosts are worth a write."""
        return np.ones(len(papers.keys), np.bool_)

    def may_write(self) -> bool:
        """False while the sink is another trainer's."""
        return True

    @property
    def needs_maintenance(self) -> bool:
        """Whether it has work of its own, such as an index to update."""
        return False

    def maintain(self) -> None:
        """Does a few milliseconds of that work."""
        return None

    def close(self) -> None:
        return None
