"""The full-text index's file, on SQLite's FTS5. Readers fill it, and the writer purges it.

Readers of different ages share it, so they only add: a row may have several versions of its text,
each with its mark. A reader takes the versions whose marks are its own.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from p2v_stream.indexes.segment import Marks
from p2v_stream.storage.arrays import Mask

FILE = "full-text-2.sqlite"  # the number is its layout's version
TITLE_WEIGHT = 4
BLOCK_ROWS = 4096  # whose marks are stored together, and whose texts are added together
PURGE_WAIT_SECONDS = 30
_ROW = (1 << 32) - 1  # the bits of a text's id that are its row; those above are its version
_TABLES = """
PRAGMA secure_delete = ON;
CREATE VIRTUAL TABLE IF NOT EXISTS stems
    USING fts5(title, abstract, mark UNINDEXED, tokenize = ascii);
CREATE TABLE IF NOT EXISTS blocks (start INTEGER PRIMARY KEY, marks BLOB);
"""


def connect(path: Path | None, timeout: float) -> sqlite3.Connection:
    """With no path, to a private file that goes when the connection is closed."""
    db = sqlite3.connect(path or "", timeout, check_same_thread=False)
    try:
        db.executescript(_TABLES)
    except sqlite3.Error:
        db.close()
        raise
    return db


def n_purges(db: sqlite3.Connection) -> int:
    """While this stays the same, nothing has left the file."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def match(
    db: sqlite3.Connection,
    stems: list[str],
    titles_only: bool,
    current: Marks,
    allowed: Mask | None,
    k: int,
) -> list[tuple[int, float]]:
    """The k best of the allowed rows, with their BM25."""
    terms = " OR ".join(f'"{stem}"' for stem in stems)  # a stem has only letters and digits
    query = f"""
        SELECT id & {_ROW}, stems.mark, score FROM (
            SELECT rowid AS id, -bm25(stems, {TITLE_WEIGHT}, 1) AS score FROM stems
            WHERE stems MATCH :terms AND rowid & {_ROW} < {len(current)}
                AND (:allowed IS NULL OR substr(:allowed, (rowid & {_ROW}) + 1, 1) = x'01')
            ORDER BY score DESC LIMIT :limit
        ) CROSS JOIN stems ON stems.rowid = id ORDER BY score DESC, 1
    """
    values = {
        "terms": f"title: ({terms})" if titles_only else terms,
        "allowed": None if allowed is None else allowed.data,
    }
    limit = 2 * k  # some may be other readers' versions
    while True:
        found = db.execute(query, values | {"limit": limit}).fetchall()
        own = [(row, score) for row, mark, score in found if mark == current[row]]
        if len(own) >= k or len(found) < limit:
            return own[:k]
        limit *= 4


def fill(db: sqlite3.Connection, current: Marks, stems_of: Callable[[int], list[str]]) -> None:
    """Adds each text that the file lacks. Others may search or fill between two blocks."""
    for start in range(0, len(current), BLOCK_ROWS):
        marks = current[start : start + BLOCK_ROWS]
        if not (lacking := _lacking(_read(db, start), marks)):
            continue
        stems = {at: stems_of(start + at) for at in lacking}
        with db:
            db.execute("BEGIN IMMEDIATE")
            held = np.pad(_read(db, start), ((0, 1), (0, 0)))
            places = [at for at in _lacking(held, marks) if at in stems]
            versions = (held[:, places] == 0).argmax(axis=0)
            held[versions, places] = marks[places]
            db.executemany(
                "INSERT INTO stems (rowid, title, abstract, mark) VALUES (?, ?, ?, ?)",
                (
                    (version << 32 | start + at, *stems[at], int(marks[at]))
                    for version, at in sorted(zip(versions.tolist(), places, strict=True))
                ),
            )
            _write(db, start, held)


def purge_full_text(cache: Path, current: Marks, must: bool) -> None:
    """Takes out, without trace, text that the library no longer has.

    A file that is busy or broken is deleted if it `must` be purged. A reader builds another.
    """
    remove_other_versions(cache)
    if not (path := cache / FILE).exists():
        return
    with suppress(sqlite3.Error), closing(connect(path, PURGE_WAIT_SECONDS if must else 1)) as db:
        with db:
            db.execute("BEGIN IMMEDIATE")
            starts = range(0, len(current), BLOCK_ROWS)
            if sum(_delete(db, start, current[start:][:BLOCK_ROWS]) for start in starts):
                db.execute("INSERT INTO stems (stems) VALUES ('optimize')")  # drops old segments
                db.execute(f"PRAGMA user_version = {n_purges(db) + 1}")
        return
    for file in cache.glob(f"{FILE}*") if must else ():
        file.unlink(missing_ok=True)


def remove_other_versions(cache: Path) -> None:
    for path in cache.glob("full-text-*"):
        if not path.name.startswith(FILE):
            path.unlink(missing_ok=True)


def _delete(db: sqlite3.Connection, start: int, marks: Marks) -> int:
    """Deletes one block's other versions, and returns how many there were."""
    held = _read(db, start)
    known = held[:, : len(marks)]
    versions, places = np.nonzero((known != marks) & (known != 0))
    if len(places):
        held[versions, places] = 0
        ids = versions << 32 | start + places
        db.executemany("DELETE FROM stems WHERE rowid = ?", ids[:, None].tolist())
        _write(db, start, held)
    return len(places)


def _lacking(held: Marks, marks: Marks) -> list[int]:
    is_held = (held[:, : len(marks)] == marks).any(axis=0)
    places: list[int] = np.flatnonzero(~is_held & (marks != 0)).tolist()
    return places


def _read(db: sqlite3.Connection, start: int) -> Marks:
    """The marks of one block's texts, of shape (versions, BLOCK_ROWS)."""
    found = db.execute("SELECT marks FROM blocks WHERE start = ?", [start]).fetchall()
    return np.frombuffer(found[0][0] if found else b"", "<u4").reshape(-1, BLOCK_ROWS).copy()


def _write(db: sqlite3.Connection, start: int, held: Marks) -> None:
    n_versions = np.flatnonzero(held.any(axis=1)).max(initial=-1) + 1
    db.execute("REPLACE INTO blocks VALUES (?, ?)", [start, held[:n_versions].tobytes()])
