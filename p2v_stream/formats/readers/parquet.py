"""Parquet tables of papers or of citations."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from p2v_stream.formats.arrow import arrow
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.found import Found
from p2v_stream.formats.source import DamagedFile, Source
from p2v_stream.formats.tables.header import Header
from p2v_stream.formats.tables.rows import read_rows

ROWS_AT_ONCE = 1000


def _read(source: Source) -> Iterator[Found]:
    pyarrow = arrow(DamagedFile)
    with ExitStack() as stack:
        file = source.binary
        if not (isinstance(getattr(file, "raw", None), io.FileIO) and file.seekable()):
            file = stack.enter_context(tempfile.TemporaryFile())  # the index is at the end
            shutil.copyfileobj(source.binary, file)
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = table.schema_arrow.names
            header = Header.of(names, source.columns)
            used = list({names[place] for place in header.places.values()})
            batches = table.iter_batches(ROWS_AT_ONCE, columns=used, use_threads=False)
            records = (record for batch in batches for record in _records(batch))
            rows = (
                (f"{source.name}: row {number}", header.pick(list(map(record.get, names))))
                for number, record in enumerate(records, 1)
            )
            yield from read_rows(source, header, rows)
        except (pyarrow.ArrowException, OSError) as error:
            raise DamagedFile(f"{source.name} is not whole Parquet: {error}") from None


def _records(batch: Any) -> Any:
    """Dates go as text, since Python's cannot hold nanoseconds or every year."""
    for place, field in enumerate(batch.schema):
        if arrow().types.is_temporal(field.type):
            batch = batch.set_column(place, field.name, batch.column(place).cast("string"))
    return batch.to_pylist()


FORMAT = FileFormat(
    "parquet", (".parquet", ".pq"), lambda source: source.magic == b"PAR1", _read, vagueness=-1
)
