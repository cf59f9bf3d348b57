"""A block: a part of an array's memory, and the file behind it.

A block is in one of three states:

- It has no file, and lives in ordinary memory.
- It has a saved file, mapped copy-on-write. Its changes are private pages, saved as a patch.
- It has a working file that only this process knows, and writes go straight to that.
"""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage._memory import AddressRange
from p2v_stream.storage.arrays import CACHE_LINE, Counts
from p2v_stream.storage.files import SavedFile
from p2v_stream.storage.pages import PAGE, written_pages

PAGES_COMPARED = 512  # at once
WORDS_IN_A_LINE = CACHE_LINE // 4
Lines = NDArray[np.uint32]  # shape (n_lines, WORDS_IN_A_LINE)


def bytes_of(memory: AddressRange) -> NDArray[np.uint8]:
    return np.frombuffer(memory, np.uint8)  # type: ignore[call-overload, no-any-return]


def whole_pages(size: int) -> int:
    return -(-size // PAGE) * PAGE


class Block:
    def __init__(
        self, memory: AddressRange, offset: int, size: int, name: str, folder: Path
    ) -> None:
        self._memory, self.offset, self._name, self._folder = memory, offset, name, folder
        self._bytes = bytes_of(memory)[offset : offset + size]
        self.size = 0  # the bytes in use
        self.file: SavedFile | None = None
        self.is_working = False
        self._is_mapped = False

    @property
    def capacity(self) -> int:
        return len(self._bytes)

    def open(self, file: SavedFile, in_memory: bool) -> None:
        with (self._folder / file.name).open("rb") as opened:
            if in_memory:
                opened.readinto(self._bytes.data)
            else:
                self._map_privately(opened, file.size)
        self.file = file

    def make_working(self, is_kept: bool) -> None:
        """Merges the changes into a new file. One that is not kept has no name."""
        if self.file:
            self.file.verify(self._folder, always=True)  # damage must not get a new checksum
        file = self._new_file() if is_kept else None
        folder = self._folder.parent if os.access(self._folder.parent, os.W_OK) else None
        with self._create(file) if file else tempfile.TemporaryFile(dir=folder) as opened:
            self._write(opened)
            # Without the room set aside, a write to a full disk would kill the process.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(opened.fileno(), 0, self.capacity)
            opened.truncate(self.capacity)
            self._memory.map_file(self.offset, self.capacity, opened.fileno(), shared=True)
        self.file, self.is_working, self._is_mapped = file, True, True

    def make_saved(self) -> SavedFile:
        """Leaves a file that holds the block as it is now, and will not change."""
        if self.is_working and (file := self.file):
            with (self._folder / file.name).open("r+b") as opened:
                self._map_privately(opened, self.size)
                opened.truncate(self.size)
        else:
            if self.file and self._is_mapped:
                self.file.verify(self._folder, always=True)
            with self._create(file := self._new_file()) as opened:
                self._write(opened)
                if self._is_mapped:
                    self._map_privately(opened, self.size)
        file.size, self.file, self.is_working = self.size, file, False
        return file

    def private_bytes(self) -> int:
        """The ordinary memory that it takes."""
        if self.is_working or not self._is_mapped:
            return 0 if self.is_working else self.size
        if (written := written_pages(self._bytes[: whole_pages(self.size)])) is not None:
            return PAGE * int(np.count_nonzero(written))
        return PAGE * sum(len(np.unique(at // (PAGE // CACHE_LINE))) for at, *_ in self.changes())

    def changes(self) -> Iterator[tuple[Counts, Lines, Lines]]:
        """The numbers of the lines that differ from the saved file, their past and present."""
        assert self.file and not self.is_working
        used = self._bytes[: whole_pages(self.size)]
        written = written_pages(used)
        pages = np.arange(len(used) // PAGE) if written is None else np.flatnonzero(written)
        if not len(pages):
            return
        saved = AddressRange(len(used))
        with (self._folder / self.file.name).open("rb") as opened:
            saved.map_file(0, whole_pages(self.file.size), opened.fileno())
        shape = -1, PAGE // CACHE_LINE, WORDS_IN_A_LINE
        before, after = (part.view(np.uint32).reshape(shape) for part in (bytes_of(saved), used))
        for some in np.split(pages, range(PAGES_COMPARED, len(pages), PAGES_COMPARED)):
            old, new = before[some], after[some]
            # A line's eight comparisons are read as one number, which is quicker than `any`.
            differs = (old.view(np.uint64) != new.view(np.uint64)).view(np.uint64)
            page, line = np.nonzero(differs[:, :, 0])
            yield some[page] * shape[1] + line, old[page, line], new[page, line]

    def discard(self) -> None:
        """A working file stays mapped, for those who still look at it."""
        if self.is_working and self.file:
            (self._folder / self.file.name).unlink(missing_ok=True)

    def _new_file(self) -> SavedFile:
        return SavedFile(name=f"{self._name}.{uuid.uuid4().hex[:8]}")

    @contextmanager
    def _create(self, file: SavedFile) -> Iterator[IO[bytes]]:
        self._folder.mkdir(exist_ok=True)
        try:
            with (self._folder / file.name).open("x+b") as opened:
                yield opened
        except OSError:
            (self._folder / file.name).unlink(missing_ok=True)  # a full disk gets its room back
            raise

    def _write(self, opened: IO[bytes]) -> None:
        opened.write(self._bytes[: self.size].data)
        opened.flush()

    def _map_privately(self, opened: IO[bytes], size: int) -> None:
        mapped = whole_pages(size)
        self._memory.map_file(self.offset, mapped, opened.fileno())
        self._memory.map_zeros(self.offset + mapped, self.capacity - mapped)
        self._is_mapped = True
