"""The saved interests. Users write them, and whoever writes the library reads them."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from p2v_stream.errors import NotFound, P2VError
from p2v_stream.state.database import Database


class Interest(BaseModel, extra="allow"):
    """Any further fields are its filters."""

    name: str
    papers: list[str] = []
    unlike: list[str] = []
    text: str | None = None
    per_week: float
    # The library's arrivals and its present day, when the interest was added.
    arrivals: int = 0
    present: int = 0

    @property
    def filters(self) -> dict[str, Any]:
        return self.model_extra or {}


class InterestFile(Database):
    """Each interest has a number, which is never used again."""

    NAME, VERSION = "interests.sqlite", 1
    TABLES = """
        CREATE TABLE interests (
            number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, interest TEXT
        )
    """

    def add(self, *interests: Interest) -> None:
        with self._writing() as db:
            for interest in interests:
                values = interest.name, interest.model_dump_json(exclude_defaults=True)
                if not db.execute(
                    "INSERT OR IGNORE INTO interests VALUES (NULL, ?, ?)", values
                ).rowcount:
                    raise P2VError(
                        f"There is an interest {interest.name!r} already. Update or remove it."
                    )

    def update(self, name: str, change: Callable[[Interest], Interest]) -> Interest:
        """In one transaction, so that no change is lost to another at the same time."""
        number, _ = self.named(name)
        with self._writing() as db:
            query = "SELECT interest FROM interests WHERE number = ?"
            for (saved,) in db.execute(query, [number]).fetchall():
                interest = change(self._parsed(Interest, saved))
                values = interest.model_dump_json(exclude_defaults=True), number
                db.execute("UPDATE interests SET interest = ? WHERE number = ?", values)
                db.execute("UPDATE sqlite_sequence SET seq = seq + 1")  # for `revision`
                return interest
        raise NotFound(f"The interest {name[:200]!r} has just been removed.")

    def remove(self, number: int) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM interests WHERE number = ?", [number])

    def named(self, name: str) -> tuple[int, Interest]:
        query = "SELECT number, interest FROM interests WHERE name = ?"
        for number, saved in self._read(query, name.strip().encode(errors="replace").decode()):
            return number, self._parsed(Interest, saved)
        raise NotFound(f"There is no interest {name[:200]!r}.")

    def between(self, first: int = 0, end: int = 2**62) -> dict[int, Interest]:
        """By number, in the order in which they were added."""
        query = "SELECT number, interest FROM interests WHERE number >= ? AND number < ?"
        return {n: self._parsed(Interest, one) for n, one in self._read(query, first, end)}

    def versions(self) -> list[tuple[int, int]]:
        """Each number in order, with a hash that an update changes."""
        query = "SELECT number, interest FROM interests ORDER BY number"
        return [(number, hash(saved)) for number, saved in self._read(query)]

    def revision(self) -> tuple[int, ...]:
        """Changes with each addition, update and removal."""
        query = "SELECT (SELECT count(*) FROM interests), seq FROM sqlite_sequence"
        return next(iter(self._read(query)), (0, 0))
