"""Parquet tables of papers or of citations, and OpenAlex's snapshot."""

from collections.abc import Iterator

from p2v_stream.formats.files.input_file import DamagedFile, InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import RawEvent
from p2v_stream.formats.tables.arrow import arrow
from p2v_stream.formats.tables.typed import ROWS_AT_ONCE, columns_read, read_records, records_of


def _read(source: InputFile) -> Iterator[RawEvent]:
    pyarrow = arrow(DamagedFile)
    with source.seekable() as file:
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = table.schema_arrow.names
            used = columns_read(source, names)
            batches = table.iter_batches(ROWS_AT_ONCE, columns=used, use_threads=False)
            yield from read_records(source, names, records_of(batches))
        except (pyarrow.ArrowException, OSError) as error:
            raise DamagedFile(f"{source.name} is not whole Parquet: {error}") from None


FORMAT = FileFormat(
    "parquet", (".parquet", ".pq"), lambda source: source.magic == b"PAR1", _read, vagueness=-1
)
