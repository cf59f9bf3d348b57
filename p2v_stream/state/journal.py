"""What has changed since a checkpoint. A line is its CRC-32C, a space, and a JSON object.

Kafka still holds the trainer's batches, so a line is not synced, and one that a crash cut short
is read again from there.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from crc32c import crc32c
from pydantic import BaseModel

from p2v_stream.errors import Damaged
from p2v_stream.events.delta import Delta
from p2v_stream.model.published import Entry
from p2v_stream.state.checkpoint import Position


class Batch(BaseModel):
    """One from a file has no place in the deltas topic.

    The trainer follows each with one that has only what it `published` for that. More of those
    come as training moves the vectors.
    """

    deltas: list[Delta] = []
    start: int | None = None
    position: Position | None = None  # after these deltas
    published: Entry | None = None

    def as_line(self) -> bytes:
        text = self.model_dump_json(exclude_none=True).encode()
        return b"%08x %s\n" % (crc32c(text), text)


class Journal:
    def __init__(self, path: Path) -> None:
        self._file = path.open("xb", buffering=0)
        self.size = 0

    def append(self, batch: Batch) -> None:
        """If it fails, as on a full disk, the journal is as it was."""
        line, done = memoryview(batch.as_line()), 0
        try:
            while done < len(line):
                done += os.pwrite(self._file.fileno(), line[done:], self.size + done)
        except OSError:
            self._file.truncate(self.size)
            raise
        self.size += done

    def close(self) -> None:
        with self._file:
            os.fsync(self._file.fileno())


def read_journal(path: Path, start: int = 0) -> Iterator[tuple[Batch, int]]:
    """Each batch from the byte `start` on, with the byte after it."""
    with path.open("rb") as lines:
        lines.seek(start)
        for line in lines:
            if not line.endswith(b"\n"):
                return
            checksum, _, text = line[:-1].partition(b" ")
            if checksum != b"%08x" % crc32c(text):
                raise Damaged(path, f"the line at byte {start} has a wrong checksum")
            start += len(line)
            yield Batch.model_validate_json(text), start
