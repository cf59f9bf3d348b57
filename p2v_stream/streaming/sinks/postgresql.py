"""PostgreSQL as a sink: a pgvector table with a row for each paper. docs/sinks.md lists columns."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from p2v_stream.errors import P2VError
from p2v_stream.model.model import Model
from p2v_stream.streaming.sinks.documents import documents, fields_of
from p2v_stream.streaming.sinks.sink import (
    Names,
    Permit,
    Sink,
    SinkFailure,
    SinkPosition,
    SinkUpdate,
)

COLUMNS = ("id", "vector", "boost", "version", "space", "blank", "suggestible", *fields_of({}))
MOST_IN_FLOAT32, MOST_IN_FLOAT16 = 2000, 4000  # the dimensions that pgvector's index takes
IDS_PER_PAGE = 1000

# A transaction that was given up must not keep its locks.
TIMEOUTS = "SET LOCAL lock_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '20s'"
CREATE_WRITER = """
    CREATE TABLE {writer} (
        single boolean PRIMARY KEY DEFAULT true CHECK (single),
        library text NOT NULL, home text NOT NULL, sentinel text NOT NULL
    )"""
CREATE_TABLE = """
    CREATE EXTENSION IF NOT EXISTS vector;
    CREATE TABLE {table} (
        id text PRIMARY KEY, vector {type} NOT NULL, boost real NOT NULL, blank boolean NOT NULL,
        suggestible boolean NOT NULL, space text NOT NULL, version bigint NOT NULL,
        venue text, published date, year integer, metadata jsonb NOT NULL
    );
    CREATE INDEX ON {table} USING gin (metadata jsonb_path_ops);
    CREATE INDEX ON {table} (published)"""
# In place, which keeps the table's grants.
CHANGE_DIMENSION = """
    DROP INDEX IF EXISTS {index}; TRUNCATE {table}; ALTER TABLE {table} ALTER vector TYPE {type}"""
ADD_SUGGESTIBLE = "ALTER TABLE {table} ADD suggestible boolean NOT NULL DEFAULT true"
CREATE_INDEX = "CREATE INDEX {index} ON {table} USING hnsw (vector {operators})"
COLUMN_TYPES = """
    SELECT attname::text, typname || '(' || atttypmod || ')'
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = to_regclass(quote_ident(%s))"""
CLAIM = """
    INSERT INTO {writer} (library, home, sentinel) VALUES (%s, %s, %s) ON CONFLICT (single)
    DO UPDATE SET library = excluded.library, home = excluded.home, sentinel = excluded.sentinel"""
POSITION = "SELECT home, sentinel FROM {writer}"
RENEWAL = "UPDATE {writer} SET sentinel = %s WHERE sentinel = %s AND home = %s"
IDS = "SELECT id FROM {table} WHERE id > %s ORDER BY id LIMIT %s"
UPSERT = """
    INSERT INTO {table} AS paper ({columns})
    SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)
    ON CONFLICT (id) DO UPDATE SET ({columns}) = ({excluded})
    WHERE ({held}) IS DISTINCT FROM ({excluded})"""
SPOT_CHECK = "SELECT count(*) FROM {table} WHERE id = ANY(%s)"

log = logging.getLogger(__name__)


def connection_options(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):  # its message can quote the password
        raise P2VError(
            "Bad settings: sink: PostgreSQL's client cannot read the URL. Check its options, and "
            "percent-encode any special character in the password."
        ) from None
    return {"connect_timeout": 5, "application_name": "p2v", "client_encoding": "UTF8"} | given


class PostgreSQLSink(Sink):
    """A write is one transaction. It also replaces the position, in a table of one row, which
    stops a trainer that has been replaced.

    Nothing outlasts a transaction in the session, so a pooler such as PgBouncer may stand between.
    """

    rows_per_write = 200

    def __init__(self, name: str, url: str, namespace: str) -> None:
        self.name, self._options = name, connection_options(url)
        self._connection: psycopg.Connection[Any] | None = None
        self._home = self._stored = ""
        self._table, self._writer_table = f"{namespace}_vectors", f"{namespace}_writer"
        self._names: dict[str, sql.Composable] = {
            "table": sql.Identifier(self._table),
            "writer": sql.Identifier(self._writer_table),
            "index": sql.Identifier(f"{self._table}_hnsw"),
            "columns": sql.SQL(", ".join(COLUMNS)),
            "held": sql.SQL(", ".join(f"paper.{column}" for column in COLUMNS)),
            "excluded": sql.SQL(", ".join(f"excluded.{column}" for column in COLUMNS)),
        }

    def position(self, permit: Permit) -> SinkPosition | None:
        is_new = not self._connection
        with self._transaction():
            if is_new:
                self._claim(permit)
            self._home, self._stored = self._run(POSITION).fetchone() or ("", "")
        if self._home != permit.home:
            raise SinkFailure(f"{self._table} has lost writes, or another trainer has made some.")
        return SinkPosition.parse(self._stored)

    def prepare_fill(self, model: Model, before: SinkPosition | None) -> dict[str, int]:
        """Indexes are made only on an empty table, where that takes no time."""
        dimension = model.settings.dimension
        kind = "halfvec" if MOST_IN_FLOAT32 < dimension <= MOST_IN_FLOAT16 else "vector"
        wanted = f"{kind}({dimension})"
        self._names |= {"type": sql.SQL(wanted), "operators": sql.SQL(f"{kind}_cosine_ops")}
        with self._transaction():
            self._store("")
            if (held := self._columns().get("vector")) != wanted:
                self._run(CHANGE_DIMENSION if held else CREATE_TABLE)
                if dimension <= MOST_IN_FLOAT16:
                    self._run(CREATE_INDEX)
                else:
                    log.warning("pgvector indexes at most 4,000 dimensions, so queries scan.")
            if "suggestible" not in self._columns():  # 0.1 made the table
                self._run(ADD_SUGGESTIBLE)
        return {}

    def names(self) -> Iterator[Names]:
        page = [""]
        while page:
            with self._transaction():
                page = [name for (name,) in self._run(IDS, page[-1], IDS_PER_PAGE)]
            yield Names(page, [])

    def write(self, update: SinkUpdate) -> None:
        with self._transaction():
            self._store(update.after.model_dump_json())
            if gone := update.gone:
                self._run("DELETE FROM {table} WHERE id = ANY(%s)", gone)
            if rows := b",".join(documents(update).values()):
                self._run(UPSERT, f"[{rows.decode()}]")

    def is_intact(self, model: Model, sample: list[str]) -> bool:
        with self._transaction():
            return self._run(SPOT_CHECK, sample).fetchone() == (len(sample),)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _claim(self, permit: Permit) -> None:
        if (columns := self._columns()) and (missing := [c for c in COLUMNS if c not in columns]):
            raise SinkFailure(
                f"The table {self._table} is left alone, as it lacks the columns "
                f"{', '.join(missing)}. Drop or rename it."
            )
        if not self._run(COLUMN_TYPES, self._writer_table).rowcount:
            self._run(CREATE_WRITER)
        last = self._run("SELECT library, home, sentinel FROM {writer} FOR UPDATE").fetchone()
        library, home, position = last or (permit.library, None, "")
        if columns and library != permit.library and not permit.take_over:
            raise SinkFailure(
                f"The table {self._table} belongs to the library {library}. Check --sink and "
                "--namespace, or replace that library with --take-over."
            )
        permit.check_succession(self._table, home)
        self._run(CLAIM, permit.library, permit.home, position if columns else "")

    def _store(self, position: str) -> None:
        if not self._run(RENEWAL, position, self._stored, self._home).rowcount:
            raise SinkFailure(f"{self._table} has lost writes, or another trainer has made some.")
        self._stored = position

    def _columns(self) -> dict[str, str]:
        return dict(self._run(COLUMN_TYPES, self._table).fetchall())

    def _run(self, statement: str, *values: object) -> psycopg.Cursor[Any]:
        assert self._connection
        return self._connection.execute(sql.SQL(statement).format(**self._names), values or None)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._connection = self._connection or psycopg.connect(
                autocommit=True, prepare_threshold=None, **self._options
            )
            with self._connection.transaction():
                self._run(TIMEOUTS)
                yield
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise SinkFailure(f"PostgreSQL failed: {cause}.") from None
