"""The keys of the alerts that Kafka may have, so that a deleted paper's can be taken back."""

from collections.abc import Iterable

from p2v_stream.state.alerts import KEPT_SECONDS, AlertFile
from p2v_stream.state.database import Database
from p2v_stream.state.interests import InterestFile


class SentAlerts(Database):
    """A key is recorded before its alert is sent, and outlives its interest."""

    NAME, VERSION = "sent-alerts.sqlite", 1
    TABLES = """
        CREATE TABLE sent (paper TEXT, interest TEXT, time REAL, PRIMARY KEY (paper, interest));
        CREATE INDEX by_time ON sent (time);
        CREATE TABLE progress (one INTEGER PRIMARY KEY, run TEXT, version INTEGER)
    """

    def add(self, keys: list[tuple[str, str, float]]) -> None:
        """Each is a paper's id, an interest's name and the time."""
        with self._writing() as db:
            db.executemany("INSERT OR IGNORE INTO sent VALUES (?, ?, ?)", keys)
            if keys:
                db.execute("DELETE FROM sent WHERE time < ?", [keys[-1][2] - KEPT_SECONDS])

    def add_recorded(self) -> None:
        """For a folder that has matches and no such file, as a restored backup has."""
        folder = self.path.parent
        names = {number: one.name for number, one in InterestFile(folder).between().items()}
        matches = AlertFile(folder).latest(None, -1, 0)
        self.add([(m.paper, names[m.interest], m.time) for m in matches if m.interest in names])

    def papers(self) -> list[str]:
        return [paper for (paper,) in self._read("SELECT DISTINCT paper FROM sent")]

    def interests_of(self, papers: Iterable[str]) -> list[tuple[str, str]]:
        """Pairs of a paper's id and an interest's name."""
        with self._connected() as db:
            query = "SELECT paper, interest FROM sent WHERE paper = ?"
            return [pair for paper in papers for pair in db.execute(query, [paper])]

    def progress(self) -> tuple[str, int]:
        """The published table's run and version, up to which deletions have been followed."""
        return next(iter(self._read("SELECT run, version FROM progress")), ("", 0))

    def forget(self, papers: list[str], run: str, version: int) -> None:
        with self._writing() as db:
            db.executemany("DELETE FROM sent WHERE paper = ?", ([paper] for paper in papers))
            db.execute("REPLACE INTO progress VALUES (1, ?, ?)", [run, version])
