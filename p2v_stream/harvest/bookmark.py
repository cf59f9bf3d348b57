"""How far a harvest has got, which is all that it needs to resume."""

import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError, explain
from p2v_stream.formats.files.output import replacing

FIRST_CURSOR = "*"


class Round(BaseModel):
    """One pass through the pages of a filter."""

    filter: str
    began: datetime.date
    began_at: datetime.datetime | None = None  # by the service's clock, where it gives that
    newest: datetime.datetime | None = None  # the latest change that was listed, in any round
    # Fingerprints of records: those that the last round took, and by day those that the next
    # will list again.
    repeats: set[str] | None = None
    listed: dict[datetime.date, set[str]] | None = None
    cursor: str = FIRST_CURSOR


class Bookmark(BaseModel):
    version: Literal[1] = 1
    filter: str
    round: Round | None = None  # the one under way
    last_round: datetime.date | None = None  # when the last finished one began
    last_round_at: datetime.datetime | None = None
    last_full_round: datetime.date | None = None
    newest: datetime.datetime | None = None
    repeats: set[str] | None = None

    @classmethod
    def load(cls, path: Path, filter: str) -> Self:
        if not path.exists():
            return cls(filter=filter)
        try:
            saved = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise P2VError(
                f"{path} is not a harvest's progress that this release can read ({explain(error)})."
                " Remove it to start again, or name another with --progress."
            ) from None
        if saved.filter != filter:
            raise P2VError(f"{path} follows another filter, {saved.filter!r}.")
        return saved

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(self.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")

    def finish_round(self) -> None:
        assert self.round
        if self.round.filter == self.filter:
            self.last_full_round = self.round.began
        self.last_round, self.newest = self.round.began, self.round.newest
        self.last_round_at = self.newest and self.round.began_at  # until then, ask for everything
        self.repeats = set().union(*(self.round.listed or {}).values()) or None
        self.round = None
