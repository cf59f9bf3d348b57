"""What readers derive and keep in the folder. All of it is safe to delete."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = "cache"
FULL_TEXT = "full-text-1.sqlite"  # the number is its layout's version
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5(title, abstract, tokenize = ascii);
CREATE TABLE IF NOT EXISTS indexed (id INTEGER PRIMARY KEY, marks BLOB, replaced INTEGER);
INSERT OR IGNORE INTO indexed VALUES (1, x'', 0);
BEGIN IMMEDIATE;
"""
Marks = NDArray[np.uint32]


def begin_update(db: sqlite3.Connection, n_rows: int) -> Marks:
    """Locks the full-text index, and returns the checksum of the text that it has for each row."""
    db.executescript(_SCHEMA)
    marks = np.frombuffer(db.execute("SELECT marks FROM indexed").fetchone()[0], "<u4")
    return np.pad(marks, (0, max(n_rows - len(marks), 0)))


def purge(cache: Path, current: Marks) -> None:
    """Takes text that the library no longer has out of the full-text index, without trace."""
    if not (path := cache / FULL_TEXT).exists():
        return
    try:
        with closing(sqlite3.connect(path, timeout=1)) as db, db:
            marks = begin_update(db, len(current))
            held = marks[: len(current)]
            stale = np.flatnonzero((held != current) & (held != 0))
            if len(stale) or db.execute("SELECT replaced FROM indexed").fetchone()[0]:
                marks[stale] = 0
                db.executemany("DELETE FROM stems WHERE rowid = ?", stale[:, None].tolist())
                db.execute("INSERT INTO stems (stems) VALUES ('optimize')")  # drops old segments
                db.execute("UPDATE indexed SET marks = ?, replaced = 0", [marks.tobytes()])
    except sqlite3.Error:  # busy or broken: a reader builds another
        path.unlink(missing_ok=True)
