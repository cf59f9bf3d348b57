"""How far a harvest has got, which is all that it needs to resume."""

import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError, explain
from p2v_stream.formats.writing import replacing
from p2v_stream.harvest.openalex import FIRST_CURSOR

# Only paid plans may ask what was updated. Others ask what was published lately, and now and then
# for everything, since a work can be listed long after its date.
LOOK_BACK = datetime.timedelta(60)
LOOK_BACK_FOR_UPDATES = datetime.timedelta(1)
BETWEEN_FULL_ROUNDS = datetime.timedelta(30)


class Round(BaseModel):
    """One pass through the pages of a filter."""

    filter: str
    began: datetime.date
    cursor: str = FIRST_CURSOR


class Bookmark(BaseModel):
    version: Literal[1] = 1
    filter: str
    round: Round | None = None  # the one under way
    last_round: datetime.date | None = None  # when the last finished one began
    last_full_round: datetime.date | None = None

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
            file.write(self.model_dump_json(indent=2).encode() + b"\n")

    def begin_round(self, today: datetime.date, by_update: bool) -> Round:
        """Or takes up the one under way."""
        self.round = self.round or Round(filter=self._narrowed(today, by_update), began=today)
        return self.round

    def finish_round(self) -> None:
        assert self.round
        if self.round.filter == self.filter:
            self.last_full_round = self.round.began
        self.last_round, self.round = self.round.began, None

    def _narrowed(self, today: datetime.date, by_update: bool) -> str:
        if not (self.last_round and self.last_full_round):
            return self.filter
        if by_update:
            return f"{self.filter},from_updated_date:{self.last_round - LOOK_BACK_FOR_UPDATES}"
        if today - self.last_full_round >= BETWEEN_FULL_ROUNDS:
            return self.filter
        return f"{self.filter},from_publication_date:{self.last_round - LOOK_BACK}"
