"""A block on the disk: a file, and patches that list the 64-byte lines changed since."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from p2v_stream.storage.arrays import CACHE_LINE, Counts
from p2v_stream.storage.files import SavedFile, create
from p2v_stream.storage.pages import PAGE, Bytes, mapped, whole_pages

PAGES_COMPARED = 512  # at once
WORDS_IN_A_LINE, LINES_IN_A_PAGE = CACHE_LINE // 4, PAGE // CACHE_LINE
# A line's number in its array is in two small halves, which read as finite floats in a check.
PATCH_LINE = np.dtype([("number", "<u4", 2), ("words", "<u4", WORDS_IN_A_LINE)])
Patch = NDArray[Any]  # of PATCH_LINE


class SavedBlock(SavedFile):
    patches: list[SavedFile] = Field([])  # oldest first, each over twice the size of the next
    age: int = 0  # how many saves have patched it

    def files(self) -> list[SavedFile]:
        return [self, *self.patches]


def read_patch(folder: Path, file: SavedFile) -> Patch:
    return mapped(folder / file.name, file.size)[: file.size].view(PATCH_LINE)


def numbers_of(patch: Patch) -> Counts:
    high, low = patch["number"].T
    numbers: Counts = high.astype(np.int64) << 16 | low
    return numbers


def lines_of(memory: Bytes) -> NDArray[np.uint32]:
    return memory.view(np.uint32).reshape(-1, WORDS_IN_A_LINE)


def differing_lines(one: Bytes, other: Bytes, pages: Counts) -> Iterator[Counts]:
    """The numbers of those within these pages, some at a time."""
    shape = -1, LINES_IN_A_PAGE, CACHE_LINE // 8
    ours, theirs = (memory.view(np.uint64).reshape(shape) for memory in (one, other))
    for some in np.split(pages, range(PAGES_COMPARED, len(pages), PAGES_COMPARED)):
        # A line's eight comparisons are read as one number, which is quicker than `any`.
        page, line = np.nonzero((ours[some] != theirs[some]).view(np.uint64)[:, :, 0])
        yield some[page] * LINES_IN_A_PAGE + line


@dataclass(frozen=True)
class BlockCopy:
    """A block at one moment: its file, and a copy of the pages that may differ from that."""

    folder: Path
    name: str
    offset: int  # in its array
    size: int
    saved: SavedBlock | None
    pages: Counts
    contents: Bytes  # shape (n_pages, PAGE): those pages, or all of the block's
    is_mapped: bool  # and so has never been checked, as one that is read into memory has

    def write(self, anew: bool, scrub: bool, holds_floats: bool) -> SavedBlock:
        """Writes what has changed since it was last saved. `scrub` is for a block of text."""
        saved = self.saved
        if saved and saved.checksum is None:  # it was a working file
            saved.seal(self.folder, holds_floats)
        now = self._whole()
        if saved and not anew and (patched := self._patched(saved, now, scrub, holds_floats)):
            return patched
        for part in saved.files() if saved and self.is_mapped else ():
            part.verify(self.folder, always=True)  # damage must not get a new checksum
        return SavedBlock(**dict(self._written(self.name, now[: self.size], holds_floats)))

    def _whole(self) -> Bytes:
        if self.contents.size == whole_pages(self.size):
            return self.contents.reshape(-1)
        memory = self._on_disk()
        memory.reshape(-1, PAGE)[self.pages] = self.contents
        return memory

    def _on_disk(self) -> Bytes:
        """Without its patches."""
        if not self.saved:
            return np.zeros(whole_pages(self.size), np.uint8)
        return mapped(self.folder / self.saved.name, self.saved.size, self.size)

    def _patched(
        self, saved: SavedBlock, now: Bytes, scrub: bool, holds_floats: bool
    ) -> SavedBlock | None:
        """None if the block is better written anew, or must be, to take text off the disk."""
        before, first = self._on_disk(), self.offset // CACHE_LINE
        patches = [read_patch(self.folder, file) for file in saved.patches]
        numbers = [numbers_of(patch) - first for patch in patches]
        pages = np.unique(np.concatenate([self.pages, *(at // LINES_IN_A_PAGE for at in numbers)]))
        old, new = lines_of(before), lines_of(now)
        if scrub and any(old[at][new[at] == 0].any() for at in differing_lines(before, now, pages)):
            return None
        n_kept = len(patches)
        for place, (at, patch) in enumerate(zip(numbers, patches, strict=True)):
            old[at] = patch["words"]
            if scrub and patch["words"][new[at] == 0].any():
                n_kept = min(n_kept, place)
        changed = np.concatenate([*differing_lines(before, now, pages), *numbers[n_kept:]])
        changed = np.unique(changed)
        # Taking in the patches of about its own size keeps them few, at a logarithmic cost.
        while n_kept and len(numbers[n_kept - 1]) <= 2 * len(changed):
            changed = np.union1d(changed, numbers[n_kept := n_kept - 1])
        if not len(changed):
            return saved
        if 2 * PATCH_LINE.itemsize * sum(map(len, [changed, *numbers[:n_kept]])) > self.size:
            return None
        for file in saved.patches[n_kept:]:
            file.verify(self.folder, always=True)
        patch = np.empty(len(changed), PATCH_LINE)
        patch["number"] = np.transpose(np.divmod(changed + first, 1 << 16))
        patch["words"] = new[changed]
        file = self._written(f"{self.name}.patch", patch.view(np.uint8), holds_floats)
        files = [*saved.patches[:n_kept], file]
        return saved.model_copy(update={"patches": files, "age": saved.age + 1})

    def _written(self, name: str, data: Bytes, holds_floats: bool) -> SavedFile:
        with create(self.folder, name) as (file, opened):
            opened.write(data.data)
        file.size = len(data)
        file.seal(self.folder, holds_floats)
        return file
