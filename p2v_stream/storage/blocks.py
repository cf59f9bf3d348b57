"""A block: a part of an array's memory, and the file behind it.

A block is in one of three states:

- It has no file, and lives in ordinary memory.
- It has a saved file, mapped copy-on-write. Its changes are private pages, saved as a patch.
- It has a working file that only this process knows, and writes go straight to that.
"""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

import numpy as np

from p2v_stream.storage._memory import AddressRange
from p2v_stream.storage.arrays import Counts
from p2v_stream.storage.files import create
from p2v_stream.storage.pages import (
    PAGE,
    Bytes,
    CopyBuffer,
    bytes_of,
    mapped,
    whole_pages,
    written_pages,
)
from p2v_stream.storage.saved_block import LINES_IN_A_PAGE, BlockCopy, SavedBlock, differing_lines


class Block:
    def __init__(
        self, memory: AddressRange, offset: int, size: int, name: str, folder: Path
    ) -> None:
        self._memory, self.offset, self._name, self._folder = memory, offset, name, folder
        self._bytes = bytes_of(memory)[offset : offset + size]
        self.size = 0  # the bytes in use
        self.file: SavedBlock | None = None
        self.is_working = False
        self._is_mapped = False
        self.maps_old_file = False  # a save has written it anew, and `remap` is due
        self._lock = Lock()  # a save's thread replaces `file` too

    @property
    def capacity(self) -> int:
        return len(self._bytes)

    def open(self, file: SavedBlock, in_memory: bool) -> None:
        """Its array applies the patches."""
        if in_memory:
            with (self._folder / file.name).open("rb") as opened:
                opened.readinto(self._bytes.data)
        else:
            self._map_privately(file)
        self.file = file

    def make_working(self, is_kept: bool) -> None:
        """Merges the changes into a new file. One that is not kept has no name."""
        with self._lock, ExitStack() as stack:
            for part in self.file.files() if self.file else ():
                part.verify(self._folder, always=True)  # damage must not get a new checksum
            if is_kept:
                named, opened = stack.enter_context(create(self._folder, self._name))
            else:
                folder = self._folder.parent if os.access(self._folder.parent, os.W_OK) else None
                opened = stack.enter_context(tempfile.TemporaryFile(dir=folder))
            opened.write(self._bytes[: self.size].data)
            opened.flush()
            # Without the room set aside, a write to a full disk would kill the process.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(opened.fileno(), 0, self.capacity)
            opened.truncate(self.capacity)
            self._memory.map_file(self.offset, self.capacity, opened.fileno(), shared=True)
            self.file = SavedBlock(name=named.name) if is_kept else None
            self.is_working, self._is_mapped, self.maps_old_file = True, True, False

    def copy(self, buffer: CopyBuffer | None) -> BlockCopy:
        """The block as it is now. A working file needs no copying, as it stops changing.

        Without a buffer it is only a view, so the block must not change until it is saved.
        """
        if self.is_working and self.file:
            self.file.size = self.size
            self._map_privately(self.file)
            os.truncate(self._folder / self.file.name, self.size)
            self.is_working, pages = False, np.arange(0)
        else:
            pages = self._private_pages()
        contents = buffer.copy(self._pages(), pages) if buffer else self._pages()
        place = self._folder, self._name, self.offset
        return BlockCopy(*place, self.size, self.file, pages, contents, self._is_mapped)

    def make_saved(self, copy: BlockCopy, anew: bool, scrub: bool, of_floats: bool) -> SavedBlock:
        """Writes one of its copies, on any thread. The next save builds on that."""
        saved = copy.write(anew, scrub, of_floats)
        with self._lock:
            if self.file is copy.saved:  # or it has been merged meanwhile
                self.maps_old_file |= self._is_mapped and not (
                    self.file and self.file.name == saved.name
                )
                self.file = saved
        return saved

    def remap(self) -> None:
        """Frees the old file, and the private pages that the new one holds too."""
        with self._lock:
            assert self.file
            pages = self._differing(self._private_pages())
            contents = self._pages()[pages]
            self._map_privately(self.file)
            self._pages()[pages] = contents
            self.maps_old_file = False

    def private_bytes(self) -> int:
        """The ordinary memory that it takes."""
        if self.is_working or not self._is_mapped:
            return 0 if self.is_working else self.size
        return PAGE * len(self._private_pages())

    def discard(self) -> None:
        """A working file stays mapped, for those who still look at it."""
        if self.is_working and self.file:
            (self._folder / self.file.name).unlink(missing_ok=True)

    def _pages(self) -> Bytes:
        return self._bytes[: whole_pages(self.size)].reshape(-1, PAGE)

    def _private_pages(self) -> Counts:
        """They include all that differ from its file."""
        every = np.arange(len(self._pages()))
        if not (self._is_mapped and self.file):
            return every
        written = written_pages(self._pages().reshape(-1))
        return self._differing(every) if written is None else every[written]

    def _differing(self, pages: Counts) -> Counts:
        """Those of the pages that differ from its file."""
        assert self.file
        on_disk = mapped(self._folder / self.file.name, self.file.size, self.size)
        lines = differing_lines(on_disk, self._pages().reshape(-1), pages)
        return np.concatenate([np.unique(some // LINES_IN_A_PAGE) for some in lines])

    def _map_privately(self, file: SavedBlock) -> None:
        size = whole_pages(file.size)
        with (self._folder / file.name).open("rb") as opened:
            self._memory.map_file(self.offset, size, opened.fileno())
        self._memory.map_zeros(self.offset + size, self.capacity - size)
        self._is_mapped = True
