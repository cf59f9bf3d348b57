"""The batches applied since a checkpoint, one JSON object a line.

Kafka still holds them, so a line is not synced, and one that a crash cut short is read again
from there.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError, explain
from p2v_stream.events.delta import Delta
from p2v_stream.state.checkpoint import Position


class Batch(BaseModel):
    deltas: list[Delta]
    position: Position  # after these deltas


class Journal:
    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")

    def append(self, batch: Batch) -> None:
        self._file.write(batch.model_dump_json(exclude_none=True).encode() + b"\n")
        self._file.flush()

    def close(self) -> None:
        """Syncs, so that a later journal never follows a gap."""
        os.fsync(self._file.fileno())
        self._file.close()


def read_journal(path: Path, start: int = 0) -> Iterator[tuple[Batch, int]]:
    """Each batch from the byte `start` on, with the byte after it."""
    with path.open("rb") as lines:
        lines.seek(start)
        for line in lines:
            if not line.endswith(b"\n"):
                return
            try:
                yield Batch.model_validate_json(line), start + len(line)
            except ValidationError as error:
                raise P2VError(f"{path} is damaged at byte {start}: {explain(error)}") from None
            start += len(line)
