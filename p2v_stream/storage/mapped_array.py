"""An array that is contiguous in memory, and lies in blocks on the disk."""

import math
from collections.abc import Callable
from pathlib import Path
from weakref import WeakMethod

import numpy as np
from pydantic import BaseModel, Field

from p2v_stream.storage._memory import AddressRange
from p2v_stream.storage.arrays import HUGE_PAGE, Growing, Item
from p2v_stream.storage.blocks import Block
from p2v_stream.storage.files import SavedFile
from p2v_stream.storage.pages import PAGE, bytes_of, whole_pages
from p2v_stream.storage.saved_block import Patch, SavedBlock, lines_of, numbers_of, read_patch

ROOM_TO_GROW = 8  # times its size, in addresses; past that an array is copied


class SavedArray(BaseModel):
    """Its bytes are those of its blocks end to end, with their patches' lines written over them."""

    dtype: str = Field(pattern=r"^[<|][biuf][1248]$")
    shape: tuple[int, ...]
    block_bytes: int = Field(gt=0, multiple_of=PAGE)
    is_text: bool = False
    blocks: list[SavedBlock] = []  # in the folder of blocks
    patch: SavedFile | None = None  # format 2 had one for all blocks, in the checkpoint's folder


class MappedArray(Growing[Item]):
    """`place` is called with blocks that are about to be filled, and may move them to files."""

    def __init__(
        self, name: str, kind: SavedArray, folder: Path, place: Callable[[list[Block]], None]
    ) -> None:
        self.name, self._folder = name, folder
        self._placer = WeakMethod(place)  # its store holds this array
        self.dtype, self.row_shape = np.dtype(kind.dtype), kind.shape[1:]
        self.is_text, self.block_bytes = kind.is_text, kind.block_bytes
        self._row_bytes = math.prod(self.row_shape) * self.dtype.itemsize
        self._patches: list[Patch] = []
        self.is_as_saved = False  # true while its files hold it all, and nobody has asked for it
        self.blocks: list[Block] = []
        self._reserve(0)

    def open(self, saved: SavedArray, checkpoint: Path, in_memory: bool) -> None:
        self._reserve(saved.shape[0])
        self._add_blocks(saved.shape[0], lambda _: None)
        for block, file in zip(self.blocks, saved.blocks, strict=True):
            if not 0 < file.size <= block.size:
                raise ValueError(f"{file.name} is not a block of {self.name}")
            block.open(file, in_memory)
        self._patches = [read_patch(self._folder, f) for one in saved.blocks for f in one.patches]
        if saved.patch:
            self._patches.append(read_patch(checkpoint, saved.patch))
        self.is_as_saved = not saved.patch
        if in_memory:
            self.use()

    def use(self) -> None:
        """Applies the patches. Each line takes a page of memory, so they wait until now."""
        lines = lines_of(bytes_of(self._memory))
        for patch in self._patches:
            lines[numbers_of(patch)] = patch["words"]
        self._patches, self.is_as_saved = [], False

    def grow(self, n_rows: int) -> None:
        if n_rows <= len(self.values):
            return
        if n_rows <= self._rows_in_blocks:  # for every paper, so it is kept short
            last, self.values = self.blocks[-1], self._buffer[:n_rows]
            last.size = n_rows * self._row_bytes - last.offset
        elif n_rows <= len(self._buffer):
            self._add_blocks(n_rows, self._place)
        else:
            old = self.values
            self.discard()
            self._reserve(n_rows)
            self._add_blocks(n_rows, self._place)
            self.values[: len(old)] = old

    def clear(self) -> None:
        self.discard()
        self._reserve(0)

    def expect_writes(self) -> None:
        self._place(self.blocks)

    def discard(self) -> None:
        for block in self.blocks:
            block.discard()

    def describe(self) -> SavedArray:
        """Without its files."""
        layout = {"dtype": self.dtype.str, "shape": self.values.shape}
        return SavedArray(**layout, block_bytes=self.block_bytes, is_text=self.is_text)

    def _place(self, some: list[Block]) -> None:
        if place := self._placer():
            place(some)

    def _reserve(self, n_rows: int) -> None:
        size = n_rows * self._row_bytes
        # Samplers read at random, which is much quicker on huge pages.
        self._memory = AddressRange(whole_pages(ROOM_TO_GROW * size + 1), size >= HUGE_PAGE // 16)
        capacity = self._memory.size // self._row_bytes
        used = bytes_of(self._memory)[: capacity * self._row_bytes]
        self._buffer = used.view(self.dtype).reshape(capacity, *self.row_shape)
        self.values, self.blocks, self._rows_in_blocks = self._buffer[:0], [], 0

    def _add_blocks(self, n_rows: int, place: Callable[[list[Block]], None]) -> None:
        size, step = n_rows * self._row_bytes, self.block_bytes
        new = [
            Block(self._memory, number * step, step, f"{self.name}.{number}", self._folder)
            for number in range(len(self.blocks), -(-size // step))
        ]
        self.blocks += new  # first, or a save on another thread could take their files for unused
        place(new)
        for block in self.blocks[-len(new) - 1 :]:
            block.size = min(size - block.offset, block.capacity)
        self.values = self._buffer[:n_rows]
        self._rows_in_blocks = min(len(self.blocks) * step // self._row_bytes, len(self._buffer))
