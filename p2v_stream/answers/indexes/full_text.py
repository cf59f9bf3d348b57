"""Search in titles and abstracts, on SQLite's FTS5. Unlike the vocabulary, it has every word."""

import sqlite3
import weakref
from pathlib import Path

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.events.text import tokenise
from p2v_stream.library.library import Library

FILE = "full-text-1.sqlite"  # the number is its layout's version
MOST_TERMS = 64
TITLE_WEIGHT = 4
SCHEMA = """
PRAGMA secure_delete = ON;
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5(title, abstract, tokenize = ascii);
CREATE TABLE IF NOT EXISTS indexed (id INTEGER PRIMARY KEY, marks BLOB);
"""


class FullText:
    """Readers share one file, and each brings it up to date with the library as it sees it."""

    def __init__(self, library: Library, cache: Path | None) -> None:
        self._library = library
        self._path = cache / FILE if cache else ":memory:"
        self._db = sqlite3.connect(self._path, timeout=600, check_same_thread=False)
        weakref.finalize(self, self._db.close)
        self._is_current = False

    def refresh(self, _: object) -> None:
        self._is_current = False

    def search(self, text: str, k: int, titles_only: bool = False) -> list[tuple[int, float]]:
        """Rows with their BM25, best first."""
        stems = list(dict.fromkeys(tokenise(text)))[:MOST_TERMS]
        if not stems:
            return []
        terms = " OR ".join(f'"{stem}"' for stem in stems)  # a stem has only letters and digits
        try:
            if not self._is_current:
                self._catch_up()
            found = self._db.execute(
                "SELECT rowid, -bm25(stems, ?, 1) AS score FROM stems WHERE stems MATCH ?"
                " AND rowid < ? ORDER BY score DESC LIMIT ?",
                (TITLE_WEIGHT, f"title: ({terms})" if titles_only else terms, len(self._marks), k),
            ).fetchall()
        except sqlite3.DatabaseError as error:
            raise P2VError(f"{self._path} failed: {error}. It is safe to delete.") from None
        return [(row, score) for row, score in found if self._marks[row]]

    @property
    def _marks(self) -> np.ndarray:
        return self._library.text_marks.values

    def _catch_up(self) -> None:
        self._db.executescript(SCHEMA)
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            [saved] = self._db.execute("SELECT marks FROM indexed").fetchone() or [b""]
            marks = np.frombuffer(saved, "<u4")
            marks = np.pad(marks, (0, max(len(self._marks) - len(marks), 0)))
            if rows := np.flatnonzero(marks[: len(self._marks)] != self._marks).tolist():
                marks[rows] = self._marks[rows]
                self._db.executemany(
                    "REPLACE INTO stems (rowid, title, abstract) VALUES (?, ?, ?)",
                    map(self._stems_of, rows),
                )
                self._db.execute("REPLACE INTO indexed VALUES (1, ?)", [marks.tobytes()])
        self._is_current = True

    def _stems_of(self, row: int) -> tuple[object, ...]:
        record = self._library.catalogue[row]
        return row, *(" ".join(tokenise(record.get(name, ""))) for name in ("title", "abstract"))
