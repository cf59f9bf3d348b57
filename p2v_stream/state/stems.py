"""The full-text index's file, on SQLite's FTS5. Readers fill it, and the writer purges it."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FILE = "full-text-1.sqlite"  # the number is its layout's version
TITLE_WEIGHT = 4
_BEGIN = """
PRAGMA secure_delete = ON;
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5(title, abstract, tokenize = ascii);
CREATE TABLE IF NOT EXISTS indexed (id INTEGER PRIMARY KEY, marks BLOB, replaced INTEGER);
INSERT OR IGNORE INTO indexed VALUES (1, x'', 0);
BEGIN IMMEDIATE;
"""
Marks = NDArray[np.uint32]  # a checksum of each row's text, or 0 for none


def match(
    db: sqlite3.Connection, stems: list[str], titles_only: bool, n_rows: int, k: int
) -> list[tuple[int, float]]:
    """Rows with their BM25, best first."""
    terms = " OR ".join(f'"{stem}"' for stem in stems)  # a stem has only letters and digits
    return db.execute(
        "SELECT rowid, -bm25(stems, ?, 1) AS score FROM stems WHERE stems MATCH ?"
        " AND rowid < ? ORDER BY score DESC LIMIT ?",
        (TITLE_WEIGHT, f"title: ({terms})" if titles_only else terms, n_rows, k),
    ).fetchall()


def version(db: sqlite3.Connection) -> int:
    """Changes when another connection has written."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def fill(db: sqlite3.Connection, current: Marks, stems_of: Callable[[int], list[str]]) -> None:
    """Indexes each row whose text has changed. Its keywords go with its abstract."""
    with db:
        marks = _lock(db, len(current))
        if rows := np.flatnonzero(marks[: len(current)] != current).tolist():
            replaced, marks[rows] = int(np.count_nonzero(marks[rows])), current[rows]
            db.executemany(
                "REPLACE INTO stems (rowid, title, abstract) VALUES (?, ?, ?)",
                ((row, *stems_of(row)) for row in rows),
            )
            update = "UPDATE indexed SET marks = ?, replaced = replaced + ?"
            db.execute(update, [marks.tobytes(), replaced])


def purge(cache: Path, current: Marks, must: bool) -> None:
    """Takes out, without trace, text that the library no longer has.

    A file that is busy or broken is deleted if it `must` be purged. A reader builds another.
    """
    if not (path := cache / FILE).exists():
        return
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=1)) as db:
        with db:
            marks = _lock(db, len(current))
            held = marks[: len(current)]
            stale = np.flatnonzero((held != current) & (held != 0))
            if len(stale) or db.execute("SELECT replaced FROM indexed").fetchone()[0]:
                marks[stale] = 0
                db.executemany("DELETE FROM stems WHERE rowid = ?", stale[:, None].tolist())
                db.execute("INSERT INTO stems (stems) VALUES ('optimize')")  # drops old segments
                db.execute("UPDATE indexed SET marks = ?, replaced = 0", [marks.tobytes()])
        return
    for file in cache.glob(f"{FILE}*") if must else ():
        file.unlink(missing_ok=True)


def _lock(db: sqlite3.Connection, n_rows: int) -> Marks:
    db.executescript(_BEGIN)
    marks = np.frombuffer(db.execute("SELECT marks FROM indexed").fetchone()[0], "<u4")
    return np.pad(marks, (0, max(n_rows - len(marks), 0)))
