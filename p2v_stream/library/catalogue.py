"""JSON records by row, kept on disk: training never needs them."""

import os
import weakref
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json, to_json

from p2v_stream.library.files import CHUNK_BYTES, Files, array_file, read_array
from p2v_stream.storage.arrays import Counts

RECORDS_JOINED = 256


class _Shelf:
    """The records of one checkpoint. It stays readable after that checkpoint is deleted."""

    def __init__(self, path: Path | None, lengths: Counts) -> None:
        self.lengths = lengths
        self._offsets = np.concatenate([[0], np.cumsum(lengths)])
        self._file = os.open(path or os.devnull, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def read(self, first: int, stop: int) -> Iterator[bytes]:
        """The bytes of a range of rows."""
        start, end = (int(self._offsets[min(row, len(self.lengths))]) for row in (first, stop))
        for at in range(start, end, CHUNK_BYTES):
            yield os.pread(self._file, min(CHUNK_BYTES, end - at), at)


class Catalogue:
    """Records written since the last checkpoint wait in memory for the next."""

    def __init__(self, name: str) -> None:
        self._records, self._lengths = f"{name}.jsonl", f"{name}.lengths.npy"
        self._shelf = _Shelf(None, np.zeros(0, np.int64))
        self._recent: dict[int, bytes] = {}
        self._being_saved: dict[int, bytes] = {}

    def __getitem__(self, row: int) -> dict[str, Any]:
        line = self._recent.get(row)
        if line is None:
            line = b"".join(self._shelf.read(row, row + 1))
        record: dict[str, Any] = from_json(line) if line else {}
        return record

    def __setitem__(self, row: int, record: dict[str, Any]) -> None:
        self._recent[row] = to_json(record) + b"\n" if record else b""

    @property
    def unsaved(self) -> int:
        return len(self._recent)

    def snapshot(self) -> Files:
        shelf = self._shelf
        recent = self._being_saved = self._recent.copy()

        def records() -> Iterator[bytes]:
            first, rows = 0, sorted(recent)
            n_replaced = bisect_left(rows, len(shelf.lengths))
            for row in rows[:n_replaced]:
                yield from shelf.read(first, row)
                yield recent[row]
                first = row + 1
            yield from shelf.read(first, len(shelf.lengths))
            for at in range(n_replaced, len(rows), RECORDS_JOINED):
                yield b"".join(map(recent.__getitem__, rows[at : at + RECORDS_JOINED]))

        def lengths() -> Iterator[bytes]:
            merged = np.zeros(max(len(shelf.lengths), max(recent, default=-1) + 1), np.int64)
            merged[: len(shelf.lengths)] = shelf.lengths
            merged[list(recent)] = list(map(len, recent.values()))
            yield from array_file(merged)()

        return {self._records: records, self._lengths: lengths}

    def restore(self, folder: Path) -> None:
        """Reads from this checkpoint from now on, but for what was written after its snapshot."""
        self._shelf = _Shelf(folder / self._records, np.array(read_array(folder / self._lengths)))
        saved, self._being_saved = self._being_saved, {}
        self._recent = {r: line for r, line in self._recent.items() if saved.get(r) is not line}
