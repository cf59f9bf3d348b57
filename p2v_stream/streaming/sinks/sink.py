"""What a destination for vectors must do, and what it is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, as_rows


class Permit(NamedTuple):
    """What the trainer allows its followers. Redis decides that for every sink."""

    library: str = ""
    home: str = ""  # its folder's identity
    epoch: int = 0  # of its claim on the namespace, or 0 if it has made none
    take_over: bool = False  # whether it was told to replace another library
    redis: bool = False
    others: bool = False

    def check_succession(self, sink: str, last_home: str | None) -> None:
        """Without Redis a trainer keeps the sinks that it has, and takes none from another."""
        if not (self.redis or (last_home == self.home if last_home else self.epoch)):
            raise SinkFailure(
                f"This folder was not the last to write to {sink}, and Redis cannot say whose "
                "namespace it is."
            )


class Cursor(BaseModel, frozen=True):
    """The sink has the changes up to `since`. Before `row` it also has those up to `until`."""

    since: int
    until: int = 0
    row: int = 0


class SinkPosition(BaseModel, frozen=True):
    """How far a sink has followed the published table, in versions. The sink itself keeps it."""

    space: str
    run: str
    version: int  # it may hold something of any version up to this, and nothing later
    removals: int
    edits: Cursor
    moves: Cursor  # from 0 while it is being filled
    is_cleared: bool = False  # of the keys that it held and the library lacks
    notes: dict[str, int] = {}  # the sink's own
    serial: int = 0  # rises with each write

    @property
    def is_filled(self) -> bool:
        return self.moves.since > 0

    @classmethod
    def parse(cls, text: str | bytes | None) -> "SinkPosition | None":
        try:
            return cls.model_validate_json(text or "")
        except ValidationError:
            return None


class Names(NamedTuple):
    ids: list[str]
    authors: list[str]  # their keys
    aliases: Sequence[str] = ()  # of those that a sink holds


@dataclass
class SinkUpdate:
    """One write. It takes the sink from one position to the next."""

    model: Model
    before: SinkPosition
    after: SinkPosition
    # The sink must come to hold whatever the library has under these names, which may be nothing.
    names: Names
    edited: Rows = field(default_factory=lambda: as_rows([]))
    moved: Rows = field(default_factory=lambda: as_rows([]))  # or the next rows of a fill

    @property
    def gone(self) -> list[str]:
        """Those of the ids that are no paper's own."""
        return [name for name in self.names.ids if not self.model.library.ids.is_paper(name)]

    def ids(self, rows: Rows) -> list[str]:
        return list(map(self.model.library.ids.names.__getitem__, rows.tolist()))


class SinkFailure(P2VError):
    """The sink cannot be used for now."""


class SinkFull(SinkFailure):
    """The sink has made an update's deletions, and may have made none of the rest."""


class SinkOff(SinkFailure):
    """The server cannot keep such a sink."""


class Sink(Protocol):
    """A store that a `Follower` keeps equal to the library. Any method may raise `SinkFailure`.

    Its calls may block. The members from `is_allowed` on have defaults, for a sink that inherits
    from this class.
    """

    name: str  # for logs and metrics
    rows_per_write: int

    def position(self, permit: Permit) -> SinkPosition | None:
        """The one that it holds now. It connects if it has to."""

    def write(self, update: SinkUpdate) -> None:
        """Returns once readers can see every change, and it holds the new position."""

    def is_intact(self, model: Model, sample: list[str]) -> bool:
        """Asked now and then, while it is up to date. `sample` has a few papers' ids."""

    def is_allowed(self, permit: Permit) -> bool:
        return permit.others

    def is_outdated(self, model: Model, position: SinkPosition) -> bool:
        """Whether it has a reason of its own to be filled again."""
        return False

    def is_whole(self, position: SinkPosition) -> bool:
        """Whether its readers find every paper that its edits have reached."""
        return position.is_filled

    def prepare_fill(self, model: Model, before: SinkPosition | None) -> dict[str, int]:
        """Comes before every paper is written again. Returns the new position's notes."""
        return {}

    def names(self) -> Iterator[Names]:
        """All that it holds, a page at a time. Writes may come between two pages."""
        return iter(())

    def written_by_trainer(self) -> list[tuple[str, int]]:
        """The ids and versions that the trainer has written itself since the last call."""
        return []

    def announce(self, model: Model, provisional: bool) -> None:
        """Called while it has every paper, correction and deletion."""
        return None

    def close(self) -> None:
        """It may be used again."""
        return None
