"""Search in titles, keywords and abstracts. Unlike the vocabulary, it has every word."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from p2v_stream.errors import Damaged, P2VError
from p2v_stream.events.text import tokenise
from p2v_stream.indexes import full_text_file
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Mask

MOST_TERMS = 64
WAIT_SECONDS = 600
BYTES_PER_TOKEN, LEAST_BYTES = 16, 10**6  # of the file
CANNOT_WRITE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")

Inode = int | None


class FullText:
    """Readers share one file, and each adds the texts that it has and the file lacks.

    Threads search side by side, each on a connection of its own. With no cache the index is
    private to one connection, and they take turns.
    """

    def __init__(self, library: Library, cache: Path | None) -> None:
        self._library = library
        self._path = cache / full_text_file.FILE if cache else None
        self._turn = nullcontext() if cache else threading.Lock()
        self._filling = threading.Lock()
        self._filled: tuple[Inode, int] | None = None  # the file, and its purges by then
        self._idle: list[tuple[sqlite3.Connection, Inode]] = []
        weakref.finalize(self, _close, self._idle)

    def refresh(self, _: object) -> None:
        """Notes that texts may have changed."""
        self._filled = None

    def search(
        self, text: str, k: int, titles_only: bool = False, allowed: Mask | None = None
    ) -> list[tuple[int, float]]:
        """The k best rows, among those `allowed` if given, with their BM25."""
        if not (terms := list(dict.fromkeys(tokenise(text)))[:MOST_TERMS]):
            return []
        marks = self._library.text_marks.values
        with self._turn, self._explaining_errors():
            while True:  # until the file is neither purged nor deleted meanwhile
                with self._connection() as (db, inode):
                    n_purges = full_text_file.n_purges(db)
                    self._catch_up(db, (inode, n_purges))
                    found = full_text_file.match(db, terms, titles_only, marks, allowed, k)
                    if full_text_file.n_purges(db) == n_purges:
                        return found

    def _catch_up(self, db: sqlite3.Connection, state: tuple[Inode, int]) -> None:
        with self._filling:
            if state != self._filled:
                full_text_file.fill(db, self._library.text_marks.values, self._stems_of)
                self._filled = state

    def _stems_of(self, row: int) -> list[str]:
        """Of the title, and of the keywords with the abstract."""
        record = self._library.catalogue[row]
        body = " ".join([*record.get("keywords", ()), record.get("abstract", "")])
        return [" ".join(tokenise(text)) for text in (record.get("title", ""), body)]

    @contextmanager
    def _connection(self) -> Iterator[tuple[sqlite3.Connection, Inode]]:
        """Lends one. It swallows an error that comes of the file's being deleted."""
        db, inode = self._idle_connection() or self._connect()
        try:
            yield db, inode
        except sqlite3.OperationalError:
            if inode == self._inode():
                raise
        finally:
            self._idle.append((db, inode))

    def _idle_connection(self) -> tuple[sqlite3.Connection, Inode] | None:
        with suppress(IndexError):
            while (idle := self._idle.pop())[1] != self._inode():
                idle[0].close()
                self._filled = None  # the next file may get the same inode
            return idle
        return None

    def _connect(self) -> tuple[sqlite3.Connection, Inode]:
        if self._path:
            self._path.parent.mkdir(exist_ok=True)
            full_text_file.remove_other_versions(self._path.parent)
        return full_text_file.connect(self._path, WAIT_SECONDS), self._inode()

    def _inode(self) -> Inode:
        with suppress(FileNotFoundError):
            return self._path.stat().st_ino if self._path else None
        return -1

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        path = self._path or Path("(temporary)")
        try:
            yield
        except sqlite3.OperationalError as error:
            size = BYTES_PER_TOKEN * self._library.corpus.tokens.total + LEAST_BYTES
            raise P2VError(
                f"The search index {path} cannot be written: {error}. "
                f"It needs about {size / 1e6:,.0f} MB of free space."
                if error.sqlite_errorname.startswith(CANNOT_WRITE)
                else f"The search index {path} failed: {error}. It is safe to delete."
            ) from None
        except sqlite3.DatabaseError as error:
            raise Damaged(path, f"{error}. It is safe to delete") from None


def _close(connections: list[tuple[sqlite3.Connection, Inode]]) -> None:
    for db, _ in connections:
        db.close()
