"""A small SQLite file beside the checkpoints, which several processes may change."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ValidationError

from p2v_stream.errors import Damaged, P2VError, explain

WAIT_SECONDS = 30

Saved = TypeVar("Saved", bound=BaseModel)


class Busy(P2VError):
    """Another process has the file locked."""


class Database:
    """The first write makes the file. Each call has a connection of its own, so any thread may."""

    NAME: ClassVar[str]
    VERSION: ClassVar[int]
    TABLES: ClassVar[str]

    def __init__(self, folder: Path, wait_seconds: float = WAIT_SECONDS) -> None:
        self.path, self._wait_seconds = folder / self.NAME, wait_seconds

    def copy_to(self, folder: Path) -> None:
        (folder / self.NAME).unlink(missing_ok=True)
        if self.path.exists():
            with self._connected() as db, closing(sqlite3.connect(folder / self.NAME)) as copy:
                db.backup(copy)

    def _read(self, query: str, *values: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connected() as db:
            return db.execute(query, values).fetchall() if self._has_tables(db) else []

    def _parsed(self, kind: type[Saved], text: str) -> Saved:
        try:
            return kind.model_validate_json(text)
        except ValidationError as error:
            raise Damaged(self.path, explain(error)) from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        with self._connected() as db, db:
            db.execute("PRAGMA secure_delete = ON")
            db.execute("BEGIN IMMEDIATE")
            if not self._has_tables(db):
                for statement in [*self.TABLES.split(";"), f"PRAGMA user_version = {self.VERSION}"]:
                    db.execute(statement)
            yield db

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, self._wait_seconds)) as db:
                yield db
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", None)  # Python's own errors have none
            kind = Busy if name == "SQLITE_BUSY" else P2VError
            raise kind(f"{self.path} cannot be used: {error}.") from None

    def _has_tables(self, db: sqlite3.Connection) -> bool:
        [(version,)] = db.execute("PRAGMA user_version")
        if version > self.VERSION:
            raise P2VError(
                f"{self.path} has format {version}, and this p2v-stream reads up to "
                f"{self.VERSION}. Upgrade p2v-stream."
            )
        return bool(version)
