"""Tables whose cells have types: Parquet files, and Arrow or pandas tables in memory."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

from p2v_stream.formats.files.input_file import NamedInput
from p2v_stream.formats.raw_event import Fields, RawEvent, converted, lenient
from p2v_stream.formats.readers import openalex
from p2v_stream.formats.tables.arrow import arrow
from p2v_stream.formats.tables.header import Header
from p2v_stream.formats.tables.rows import read_rows

ROWS_AT_ONCE = 1000

_NESTED_IN_OPENALEX = frozenset({"authorships", "abstract_inverted_index", "primary_location"})


def is_table(value: object) -> bool:
    """A single column offers itself to Arrow too, but is a list of files or records."""
    is_offered = hasattr(value, "__arrow_c_stream__") or hasattr(value, "itertuples")
    return is_offered and (hasattr(value, "columns") or hasattr(value, "schema"))


def read_table(table: Any, source: NamedInput) -> Iterator[RawEvent]:
    """pandas is read by itself, as its columns may mix types and it needs no pyarrow."""
    if hasattr(table, "itertuples"):
        if any(name is not None and name not in table.columns for name in table.index.names):
            table = table.reset_index()
        names = list(map(str, table.columns))
        rows = table.astype(object).where(table.notna(), None).itertuples(index=False, name=None)
        records = (dict(zip(names[::-1], map(_plain, row[::-1]), strict=True)) for row in rows)
        return read_records(source, names, records)
    reader = arrow().RecordBatchReader.from_stream(table)
    return read_records(source, reader.schema.names, records_of(reader))


def columns_read(source: NamedInput, names: Sequence[str]) -> list[str]:
    used = {names[place] for place in Header.of(names, source.columns).used}
    return [n for n in names if n in used or (_may_be_works(source, names) and n in openalex.READ)]


def read_records(
    source: NamedInput, names: Sequence[str], records: Iterator[Fields]
) -> Iterator[RawEvent]:
    first = next(records, None)
    placed = (
        (f"{source.name}: row {number}", record)
        for number, record in enumerate(chain([first] if first else [], records), 1)
    )
    if first and _may_be_works(source, names) and openalex.FORMAT.recognises(first):
        for place, record in placed:
            yield from converted(place, lenient(_work), record)
        return
    header = Header.of(names, source.columns)
    rows = ((place, header.pick(list(map(record.get, names)))) for place, record in placed)
    yield from read_rows(source, header, rows)


def records_of(batches: Iterable[Any]) -> Iterator[Fields]:
    """Dates go as text, since Python's cannot hold nanoseconds or every year."""
    for batch in batches:
        for place, field in enumerate(batch.schema):
            if arrow().types.is_temporal(field.type):
                batch = batch.set_column(place, field.name, batch.column(place).cast("string"))
        parts = map(partial(batch.slice, length=ROWS_AT_ONCE), range(0, len(batch), ROWS_AT_ONCE))
        yield from (record for part in parts for record in part.to_pylist())


def _may_be_works(source: NamedInput, names: Sequence[str]) -> bool:
    return not source.columns and not _NESTED_IN_OPENALEX.isdisjoint(names)


def _work(record: Fields) -> Iterable[Fields]:
    """A table holds an object of free keys as pairs, or as JSON."""
    nested = (name for name in openalex.NESTED if isinstance(record.get(name), str))
    work = record | {name: json.loads(record[name] or "null") for name in nested}
    for name in ("abstract_inverted_index", "ids"):
        pairs = dict(work.get(name) or {}).items()
        work[name] = {key: value for key, value in pairs if value is not None}
    return openalex.FORMAT.convert(work)


def _plain(cell: Any) -> Any:
    """Without NumPy's arrays and numbers."""
    if isinstance(cell, dict):
        return {key: _plain(value) for key, value in cell.items()}
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    return list(map(_plain, cell)) if isinstance(cell, list | tuple | set) else cell
