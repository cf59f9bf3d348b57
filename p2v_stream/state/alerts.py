"""The papers that have matched each interest, and how far matching has come. It holds no text."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from p2v_stream.state.database import Database

KEPT_SECONDS = 366 * 24 * 3600


class Match(NamedTuple):
    interest: int  # its number
    paper: str
    score: float
    time: float  # in seconds since 1970


class MatchedSoFar(BaseModel):
    arrivals: int = 0  # of the library's, so many have been matched
    present: int = 0  # the library's day by then
    undated: dict[int, int] = {}  # how many papers came without a date, on each of the last days


class AlertFile(Database):
    NAME, VERSION = "alerts.sqlite", 1
    TABLES = """
        CREATE TABLE matches (
            interest INTEGER, paper TEXT, score REAL, time REAL, UNIQUE (interest, paper)
        );
        CREATE INDEX by_time ON matches (time);
        CREATE TABLE progress (one INTEGER PRIMARY KEY, progress TEXT)
    """

    def progress(self) -> MatchedSoFar:
        saved = self._read("SELECT progress FROM progress")
        return self._parsed(MatchedSoFar, saved[0][0]) if saved else MatchedSoFar()

    def lacks(self, matches: Sequence[Match]) -> list[bool]:
        """Whether each is new. A paper that is deleted and comes back matches again."""
        if not self.path.exists():
            return [True] * len(matches)
        query = "SELECT 1 FROM matches WHERE interest = ? AND paper = ?"
        with self._connected() as db:
            is_empty = not self._has_tables(db)
            return [is_empty or not db.execute(query, one[:2]).fetchall() for one in matches]

    def record(self, matches: Sequence[Match], progress: MatchedSoFar) -> None:
        with self._writing() as db:
            db.executemany("INSERT OR IGNORE INTO matches VALUES (?, ?, ?, ?)", matches)
            db.execute("REPLACE INTO progress VALUES (1, ?)", [progress.model_dump_json()])
            if matches:
                db.execute("DELETE FROM matches WHERE time < ?", [matches[0].time - KEPT_SECONDS])

    def latest(self, interest: int | None, count: int, offset: int) -> list[Match]:
        """Of one interest or of all, newest first."""
        chosen, values = ("", []) if interest is None else ("WHERE interest = ?", [interest])
        query = f"SELECT * FROM matches {chosen} ORDER BY time DESC, score DESC LIMIT ? OFFSET ?"
        return [Match(*row) for row in self._read(query, *values, count, offset)]

    def forget(self, interest: int) -> None:
        if self.path.exists():
            with self._writing() as db:
                db.execute("DELETE FROM matches WHERE interest = ?", [interest])
