"""What `p2v recommend` is asked: drafts, and sentences."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from p2v_stream.events.delta import Rejection
from p2v_stream.events.drafts import to_query
from p2v_stream.events.schema import Paper
from p2v_stream.formats.reading import Table
from p2v_stream.formats.recognition import FileReader


def read_queries(
    files: Iterable[Path | Table],
    format: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Paper | str | Rejection]:
    """One for each record, so that answers line up with them."""
    reader = FileReader(format, columns)
    for file in files:
        records = reader.read(file) if isinstance(file, Path) else reader.read_table(file)
        omissions = reader.findings.omissions
        yield from (found.validated(to_query, omissions) for found in records if not found.extra)
    reader.check()
