"""Search in titles and abstracts, on SQLite's FTS5. Unlike the vocabulary, it has every word."""

import sqlite3
import weakref
from pathlib import Path

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.events.text import tokenise
from p2v_stream.library.library import Library
from p2v_stream.state.cache import FULL_TEXT, begin_update

MOST_TERMS = 64
TITLE_WEIGHT = 4


class FullText:
    """Readers share one file, and each brings it up to date with the library as it sees it."""

    def __init__(self, library: Library, cache: Path | None) -> None:
        self._library = library
        self._path = cache / FULL_TEXT if cache else ":memory:"
        self._connect()

    def refresh(self, _: object) -> None:
        self._version = None

    def search(self, text: str, k: int, titles_only: bool = False) -> list[tuple[int, float]]:
        """Rows with their BM25, best first."""
        if not (stems := list(dict.fromkeys(tokenise(text)))[:MOST_TERMS]):
            return []
        terms = " OR ".join(f'"{stem}"' for stem in stems)  # a stem has only letters and digits
        marks = self._library.text_marks.values
        try:
            self._catch_up()
            found = self._db.execute(
                "SELECT rowid, -bm25(stems, ?, 1) AS score FROM stems WHERE stems MATCH ?"
                " AND rowid < ? ORDER BY score DESC LIMIT ?",
                (TITLE_WEIGHT, f"title: ({terms})" if titles_only else terms, len(marks), k),
            ).fetchall()
        except sqlite3.DatabaseError as error:
            raise P2VError(f"{self._path} failed: {error}. It is safe to delete.") from None
        return [(row, score) for row, score in found if marks[row]]

    def _connect(self) -> None:
        self._db = sqlite3.connect(self._path, timeout=600, check_same_thread=False)
        self._close = weakref.finalize(self, self._db.close)
        self._file, self._version = self._identity(), None

    def _identity(self) -> int | None:
        is_file = isinstance(self._path, Path) and self._path.exists()
        return Path(self._path).stat().st_ino if is_file else None

    def _catch_up(self) -> None:
        if self._identity() != self._file:  # it was deleted
            self._close()
            Path(self._path).parent.mkdir(exist_ok=True)
            self._connect()
        version = self._db.execute("PRAGMA data_version").fetchone()  # others' writes raise it
        if version == self._version:
            return
        current = self._library.text_marks.values
        with self._db:
            marks = begin_update(self._db, len(current))
            if rows := np.flatnonzero(marks[: len(current)] != current).tolist():
                replaced, marks[rows] = np.count_nonzero(marks[rows]), current[rows]
                self._db.executemany(
                    "REPLACE INTO stems (rowid, title, abstract) VALUES (?, ?, ?)",
                    map(self._stems_of, rows),
                )
                self._db.execute(
                    "UPDATE indexed SET marks = ?, replaced = replaced + ?",
                    [marks.tobytes(), int(replaced)],
                )
        self._version = version

    def _stems_of(self, row: int) -> tuple[object, ...]:
        record = self._library.catalogue[row]
        return row, *(" ".join(tokenise(record.get(name, ""))) for name in ("title", "abstract"))
