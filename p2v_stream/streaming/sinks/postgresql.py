"""PostgreSQL as a sink: a pgvector table with a row for each paper. docs/sinks.md lists columns."""

import logging
import os
import socket
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import Timer
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from p2v_stream.errors import P2VError
from p2v_stream.streaming.sinks.documents import DESCRIPTION, Context, DocumentSink
from p2v_stream.streaming.sinks.sink import SinkFailure

COLUMNS = ("id", "vector", "boost", "version", *DESCRIPTION)
MOST_IN_FLOAT32, MOST_IN_FLOAT16 = 2000, 4000  # the dimensions that pgvector's index takes
PATIENCE_SECONDS, SECONDS_A_ROW = 20, 0.1
ROWS_PER_PAGE = 1000

# A transaction that was given up must not keep its locks.
SESSION = "SET lock_timeout = '10s'; SET idle_in_transaction_session_timeout = '20s'"
CREATE_WRITER = """
    CREATE TABLE {writer} (
        single boolean PRIMARY KEY DEFAULT true CHECK (single),
        library text NOT NULL, home text NOT NULL, sentinel text NOT NULL
    )"""
CREATE_TABLE = """
    CREATE TABLE {table} (
        id text PRIMARY KEY, vector {type} NOT NULL, boost real NOT NULL, blank boolean NOT NULL,
        space text NOT NULL, version bigint NOT NULL,
        venue text, published date, year integer, metadata jsonb NOT NULL
    );
    CREATE INDEX ON {table} USING gin (metadata jsonb_path_ops);
    CREATE INDEX ON {table} (published)"""
CHANGE_DIMENSION = """
    DROP INDEX IF EXISTS {index}; TRUNCATE {table}; ALTER TABLE {table} ALTER vector TYPE {type}"""
CREATE_INDEX = "CREATE INDEX {index} ON {table} USING hnsw (vector {operators})"
COLUMN_TYPES = """
    SELECT attname::text, typname || '(' || atttypmod || ')'
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = to_regclass(quote_ident(%s))"""
CLAIM = """
    INSERT INTO {writer} (library, home, sentinel) VALUES (%s, %s, %s) ON CONFLICT (single)
    DO UPDATE SET library = excluded.library, home = excluded.home, sentinel = excluded.sentinel"""
READ = """
    SELECT id, (to_jsonb(paper) || jsonb_build_object('vector', vector::real[]))::text
    FROM {table} paper WHERE id > %s ORDER BY id LIMIT %s"""
UPSERT = """
    INSERT INTO {table} ({columns})
    SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)
    ON CONFLICT (id) DO UPDATE SET ({columns}) = ({excluded})"""
SPOT_CHECK = "SELECT sentinel, (SELECT count(*) FROM {table} WHERE id = ANY(%s)) FROM {writer}"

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


class PostgreSQLSink(DocumentSink):
    """A commit is one transaction. It also replaces a sentinel in a table of one row, which stops
    a trainer that has been replaced, and shows when the database has gone back to an older state.
    """

    def __init__(self, name: str, url: str, context: Context) -> None:
        super().__init__(name, context)
        self._options, self._clients = connection_options(url), ExitStack()
        self._sentinel, self._has_hung = "", False
        namespace, dimension = context.settings.namespace, context.settings.dimension
        self._table, self._writer_table = f"{namespace}_vectors", f"{namespace}_writer"
        kind = "halfvec" if MOST_IN_FLOAT32 < dimension <= MOST_IN_FLOAT16 else "vector"
        self._type = f"{kind}({dimension})"
        self._names = {
            "table": sql.Identifier(self._table),
            "writer": sql.Identifier(self._writer_table),
            "index": sql.Identifier(f"{self._table}_hnsw"),
            "type": sql.SQL(self._type),
            "operators": sql.SQL(f"{kind}_cosine_ops"),
            "columns": sql.SQL(", ".join(COLUMNS)),
            "excluded": sql.SQL(", ".join(f"excluded.{column}" for column in COLUMNS)),
        }

    def close(self) -> None:
        self._clients.close()

    def _open(self) -> None:
        self._has_hung, keep = False, self._clients.enter_context
        self._connection = keep(closing(psycopg.connect(autocommit=True, **self._options)))
        self._socket = keep(socket.socket(fileno=os.dup(self._connection.fileno())))
        with self._deadline():
            self._run(SESSION)
            with self._connection.transaction():
                columns = dict(self._run(COLUMN_TYPES, self._table).fetchall())
                self._claim(has_table=bool(columns))
                self._prepare_table(columns)

    def _read(self) -> Iterator[tuple[str, bytes | None]]:
        last = ""
        while True:
            with self._deadline():
                page = self._run(READ, last, ROWS_PER_PAGE).fetchall()
            if not page:
                return
            for last, document in page:
                yield last, document.encode()

    def _write(self, documents: dict[str, bytes | None]) -> None:
        before, self._sentinel = self._sentinel, uuid.uuid4().hex
        with self._deadline(len(documents)), self._connection.transaction():
            renewal = "UPDATE {writer} SET sentinel = %s WHERE sentinel = %s"
            if not self._run(renewal, self._sentinel, before).rowcount:
                raise SinkFailure(f"{self.name} has lost writes, or another trainer has made some.")
            if gone := [key for key, document in documents.items() if document is None]:
                self._run("DELETE FROM {table} WHERE id = ANY(%s)", gone)
            if rows := b",".join(filter(None, documents.values())):
                self._run(UPSERT, f"[{rows.decode()}]")

    def _is_as_written(self, papers: list[str]) -> bool:
        with self._deadline():
            return self._run(SPOT_CHECK, papers).fetchone() == (self._sentinel, len(papers))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, OSError) as error:
            self.close()
            cause = "it does not answer" if self._has_hung else str(error).partition("\n")[0]
            raise SinkFailure(f"{self.name} failed: {cause.rstrip('.')}.") from None

    def _claim(self, has_table: bool) -> None:
        writer = self._writer
        if not self._run(COLUMN_TYPES, self._writer_table).rowcount:
            self._run(CREATE_WRITER)
        last = self._run("SELECT library, home FROM {writer} FOR UPDATE").fetchone()
        library, home = last or (writer.library, None)
        if has_table and library != writer.library and not writer.take_over:
            raise SinkFailure(
                f"The table {self._table} belongs to the library {library}. Check --sink and "
                "--namespace, or replace that library with --take-over."
            )
        self._check_succession(home)
        self._sentinel = uuid.uuid4().hex
        self._run(CLAIM, writer.library, writer.home, self._sentinel)

    def _prepare_table(self, columns: dict[str, str]) -> None:
        """Indexes are made only on an empty table, where that takes no time."""
        if not columns:
            self._run("CREATE EXTENSION IF NOT EXISTS vector")
            self._run(CREATE_TABLE)
        elif missing := [column for column in COLUMNS if column not in columns]:
            raise SinkFailure(
                f"The table {self._table} is left alone, as it lacks the columns "
                f"{', '.join(missing)}. Drop or rename it."
            )
        elif columns["vector"] != self._type:
            self._run(CHANGE_DIMENSION)  # in place, which keeps the table's grants
        else:
            return
        if self._settings.dimension <= MOST_IN_FLOAT16:
            self._run(CREATE_INDEX)
        else:
            log.warning("pgvector indexes at most %d dimensions, so queries scan.", MOST_IN_FLOAT16)

    def _run(self, statement: str, *values: object) -> psycopg.Cursor[Any]:
        return self._connection.execute(sql.SQL(statement).format(**self._names), values or None)

    @contextmanager
    def _deadline(self, n_rows: int = 0) -> Iterator[None]:
        """PostgreSQL's client would wait for ever on a connection that hangs."""
        timer = Timer(PATIENCE_SECONDS + SECONDS_A_ROW * n_rows, self._hang_up)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def _hang_up(self) -> None:
        self._has_hung = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
