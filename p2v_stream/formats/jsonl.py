"""JSON Lines, plain or gzipped."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from p2v_stream.errors import P2VError
from p2v_stream.events.schema import MAX_EVENT_BYTES


class DamagedFile(P2VError):
    """The lines before the damage were read."""


def read_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each line that is not blank, with its place. One past the limit is cut just past it."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = 0
    # Bytes that are not UTF-8 pass through, so they spoil only their own line.
    with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as text:
        try:
            while line := text.readline(MAX_EVENT_BYTES + 2):
                number += 1
                rest = line
                while len(rest) == MAX_EVENT_BYTES + 2 and not rest.endswith("\n"):
                    rest = text.readline(MAX_EVENT_BYTES + 2)
                if not line.isspace():
                    yield f"{path}:{number}", line.rstrip("\n").encode(errors="surrogateescape")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DamagedFile(f"{path} cannot be unpacked after line {number}: {error}") from None
