"""JSON Lines, plain or compressed."""

from collections.abc import Iterator
from pathlib import Path

from p2v_stream.formats.source import DamagedFile, Source, opened

__all__ = ["DamagedFile", "lines_of", "read_lines"]


def read_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each line that is not blank, with its place. One past the limit is cut just past it."""
    with opened(path) as source:
        yield from lines_of(source)


def lines_of(source: Source) -> Iterator[tuple[str, bytes]]:
    for line in source.lines():
        if not line.isspace():
            yield source.place, line.rstrip("\n").encode(errors="surrogateescape")
