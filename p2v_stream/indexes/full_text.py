"""Search in titles, keywords and abstracts. Unlike the vocabulary, it has every word."""

import sqlite3
import weakref
from pathlib import Path

from p2v_stream.errors import Damaged, P2VError
from p2v_stream.events.text import tokenise
from p2v_stream.library.library import Library
from p2v_stream.state import stems

MOST_TERMS = 64
BYTES_PER_TOKEN, LEAST_BYTES = 16, 10**6  # of the file
CANNOT_WRITE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


class FullText:
    """Readers share one file, and each brings it up to date with the library as it sees it."""

    def __init__(self, library: Library, cache: Path | None) -> None:
        self._library = library
        self._path = cache / stems.FILE if cache else ":memory:"
        self._version: int | None = None
        self._connect()

    def refresh(self, _: object) -> None:
        self._version = None

    def search(self, text: str, k: int, titles_only: bool = False) -> list[tuple[int, float]]:
        """Rows with their BM25, best first."""
        if not (terms := list(dict.fromkeys(tokenise(text)))[:MOST_TERMS]):
            return []
        marks = self._library.text_marks.values
        try:
            self._catch_up()
            found = stems.match(self._db, terms, titles_only, len(marks), k)
        except sqlite3.OperationalError as error:
            size = BYTES_PER_TOKEN * self._library.corpus.tokens.total + LEAST_BYTES
            raise P2VError(
                f"The search index {self._path} cannot be written: {error}. "
                f"It needs about {size / 1e6:,.0f} MB of free space."
                if error.sqlite_errorname.startswith(CANNOT_WRITE)
                else f"The search index {self._path} failed: {error}. It is safe to delete."
            ) from None
        except sqlite3.DatabaseError as error:
            raise Damaged(Path(self._path), f"{error}. It is safe to delete") from None
        return [(row, score) for row, score in found if marks[row]]

    def _connect(self) -> None:
        if isinstance(self._path, Path):
            self._path.parent.mkdir(exist_ok=True)
        self._db = sqlite3.connect(self._path, timeout=600, check_same_thread=False)
        self._close = weakref.finalize(self, self._db.close)
        self._file, self._version = self._identity(), None

    def _identity(self) -> int | None:
        is_file = isinstance(self._path, Path) and self._path.exists()
        return Path(self._path).stat().st_ino if is_file else None

    def _catch_up(self) -> None:
        if self._identity() != self._file:  # it was deleted
            self._close()
            self._connect()
        if (version := stems.version(self._db)) != self._version:
            stems.fill(self._db, self._library.text_marks.values, self._stems_of)
            self._version = version

    def _stems_of(self, row: int) -> list[str]:
        record = self._library.catalogue[row]
        body = " ".join([*record.get("keywords", ()), record.get("abstract", "")])
        return [" ".join(tokenise(text)) for text in (record.get("title", ""), body)]
