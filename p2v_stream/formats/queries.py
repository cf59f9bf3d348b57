"""What `p2v recommend` is asked: drafts, and sentences."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import InvalidEvent, Paper, parse_json, to_query
from p2v_stream.formats.jsonl import read_lines


def read_queries(
    files: Iterable[Path], format: str | None = None, columns: Mapping[str, str] | None = None
) -> Iterator[Paper | str | Rejection]:
    """One for each record, so that answers line up with them."""
    for file in files:
        for place, line in read_lines(file):
            try:
                yield to_query(parse_json(line))
            except InvalidEvent as error:
                yield Rejection(reason=str(error), place=place)
