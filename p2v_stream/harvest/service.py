"""What the harvester needs of a service that lists records, a page at a time."""

from dataclasses import dataclass
from typing import Protocol

from p2v_stream.errors import P2VError
from p2v_stream.formats.raw_event import Fields
from p2v_stream.harvest.bookmark import Bookmark, Round


class StaleCursor(P2VError):
    """The service no longer knows where a round had got to."""


@dataclass(frozen=True)
class RecordPage:
    records: list[Fields]
    next_cursor: str | None
    count: int | None  # on all pages, if the service says


class Service(Protocol):
    format: str  # of its records, as `--format` names it
    filter: str  # says which of them are followed

    def next_round(self, bookmark: Bookmark) -> Round:
        """Asks for all that may be new since the bookmark's last round."""

    def page(self, round: Round) -> RecordPage:
        """The one at the round's cursor."""

    def close(self) -> None: ...
