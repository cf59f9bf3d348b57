"""Private mappings of files, and which of their pages this process has written to."""

import mmap
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from p2v_stream.storage._memory import AddressRange
from p2v_stream.storage.arrays import Counts, Mask

PAGE = mmap.PAGESIZE
PRESENT, SWAPPED, OF_A_FILE = (np.uint64(1 << bit) for bit in (63, 62, 61))
Bytes = NDArray[np.uint8]


def bytes_of(memory: AddressRange) -> Bytes:
    return np.frombuffer(memory, np.uint8)  # type: ignore[call-overload, no-any-return]


def whole_pages(size: int) -> int:
    return -(-size // PAGE) * PAGE


def mapped(path: Path, size: int, room: int = 0) -> Bytes:
    """The file's whole pages, copy-on-write, and then zeros up to `room`. It keeps no file open."""
    memory = AddressRange(whole_pages(max(size, room)))
    with path.open("rb") as opened:
        memory.map_file(0, whole_pages(size), opened.fileno())
    return bytes_of(memory)


class CopyBuffer:
    """Memory for copies of pages. Its first use takes most of the time, and can come early."""

    def __init__(self, size: int) -> None:
        self._pages = bytes_of(AddressRange(whole_pages(size), huge_pages=True)).reshape(-1, PAGE)
        self._n_used = self.ready_bytes = 0

    def touch(self, size: int) -> None:
        """Makes so many more bytes ready."""
        self._pages[self.ready_bytes // PAGE :][: size // PAGE, 0] = 1
        self.ready_bytes += size

    def copy(self, pages: Bytes, chosen: Counts) -> Bytes:
        room = self._pages[self._n_used :][: len(chosen)]
        self._n_used += len(room)
        return pages.take(chosen, 0, room, "clip") if len(room) == len(chosen) else pages[chosen]


def written_pages(memory: Bytes) -> Mask | None:
    """For whole pages. None where the system cannot tell, which is anywhere but on Linux."""
    return _from_page_table(memory) if _has_page_table() else None


@cache
def _has_page_table() -> bool:
    """Some sandboxes have the file, and fill it with zeros."""
    probe = np.frombuffer(mmap.mmap(-1, PAGE, mmap.MAP_PRIVATE), np.uint8)
    probe[0] = 1
    with suppress(OSError, ValueError):
        return bool(_from_page_table(probe).all())
    return False


def _from_page_table(memory: Bytes) -> Mask:
    with Path("/proc/self/pagemap").open("rb", buffering=0) as table:
        table.seek(memory.ctypes.data // PAGE * 8)
        entries = np.frombuffer(table.read(len(memory) // PAGE * 8), np.uint64)
    written: Mask = (entries & (PRESENT | SWAPPED) != 0) & (entries & OF_A_FILE == 0)
    return written.reshape(len(memory) // PAGE)
