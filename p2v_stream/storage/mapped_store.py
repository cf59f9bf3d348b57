"""A store whose arrays are mapped files.

Opening it reads next to nothing, and no process sees another's changes. A save writes a patch
for each block that has changed, and a new file only for one that has changed much.
"""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from p2v_stream.storage.arrays import Growing, Item
from p2v_stream.storage.blocks import Block
from p2v_stream.storage.files import SavedFile, sync
from p2v_stream.storage.mapped_array import MappedArray, SavedArray
from p2v_stream.storage.pages import CopyBuffer
from p2v_stream.storage.store import Store

BLOCK_BYTES = 32 << 20
SMALL = 32 << 20  # bytes: such a store's checkpoints share no file, and are always verified
IN_MEMORY = 128 << 20  # a writer reads a store of this size into ordinary memory
SPILLED_AT, SPILLED_TO = 1.8, 1.6  # times that: the ordinary memory of a larger one's changes
LEAST_MERGED = 1 / 8  # a block with a smaller share of changed pages is never worth a merge
SMALLEST_WORKING_FILE = 4 << 20
SPILL_SECONDS, SPILL_SHARE = 0.1, 0.02  # the least pause between looks, and their share of time
LONGEST_LOOK = 0.005  # seconds in one call, unless calls are far apart
LONGEST_SPILL = 0.1  # seconds, after which no further merge begins


class Contents(BaseModel):
    """All that a checkpoint holds of a store."""

    arrays: dict[str, SavedArray] = {}
    facts: dict[str, dict[str, Any]] = {}

    def blocks(self) -> Iterator[SavedFile]:
        """Its files in the folder of blocks, patches included."""
        return (f for array in self.arrays.values() for one in array.blocks for f in one.files())

    def verify(self, blocks: Path, checkpoint: Path, always: bool) -> bool:
        """Raises if a file is damaged. Returns whether any had to be read to tell."""
        always |= sum(file.size for file in self.blocks()) <= SMALL
        were_read = [file.verify(blocks, always) for file in self.blocks()]
        were_read += [a.patch.verify(checkpoint, always) for a in self.arrays.values() if a.patch]
        return any(were_read)


class MappedStore(Store):
    """`folder` holds the blocks. Only a writer, who must hold the lock, names files there."""

    def __init__(self, folder: Path, is_writer: bool) -> None:
        self._folder, self._is_writer = folder, is_writer
        self._arrays: dict[str, MappedArray[Any]] = {}
        self._facts: dict[str, Callable[[], dict[str, Any]]] = {}
        self._lock = threading.RLock()  # files are removed on one thread and made on another
        self._to_merge: list[Block] = []
        self._to_remap: list[Block] = []
        self._next_look = self._last_look = self._seconds_looked = 0.0
        self._seen: dict[Block, int] = {}  # by the look that is under way
        self._buffer: CopyBuffer | None = None  # for the next save
        self._bytes_to_copy = 0
        self.failure: OSError | None = None  # why changes are piling up in memory

    def open(self, contents: Contents, checkpoint: Path) -> None:
        in_memory = self._is_writer and sum(f.size for f in contents.blocks()) <= IN_MEMORY
        for name, saved in contents.arrays.items():
            self._add(name, saved).open(saved, checkpoint, in_memory)
        self._facts = {name: facts.copy for name, facts in contents.facts.items()}

    @property
    def size(self) -> int:
        return sum(array.values.nbytes for array in [*self._arrays.values()])

    def array(
        self, name: str, dtype: type[Item], *row_shape: int, is_text: bool = False
    ) -> Growing[Item]:
        with self._lock:
            held = self._arrays.get(name)
            if not held or (held.dtype, held.row_shape) != (np.dtype(dtype), row_shape):
                held = self._add(name, _empty(dtype, row_shape, is_text))
            held.use()
            return held

    def scratch(self, dtype: type[Item], *row_shape: int) -> Growing[Item]:
        return MappedArray("", _empty(dtype, row_shape), self._folder, self._place_unsaved)

    def facts(self, name: str, current: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        with self._lock:
            before, self._facts[name] = self._facts.get(name, dict), current
        return before()

    def drop(self, prefix: str) -> None:
        with self._lock:
            for name in [name for name in self._arrays if name.startswith(prefix)]:
                self._arrays.pop(name).discard()
            self._facts = {k: v for k, v in self._facts.items() if not k.startswith(prefix)}

    def spill(self) -> None:
        """Merges one block at a time while it keeps up, so that no caller waits long."""
        started, is_behind = time.monotonic(), False
        block = self._to_remap.pop() if self._to_remap else None
        if block and block.maps_old_file and block in self._blocks():
            return block.remap()
        if self._is_writer and started >= self._next_look and (private := self._look(started)):
            left_over, self._to_merge = self._to_merge, self._much_changed(private)
            is_behind = len(self._to_merge) > len(left_over) > 0
        while self._to_merge:
            if (block := self._to_merge.pop()) in self._blocks():
                self._place([block])
            if not is_behind or time.monotonic() - started > LONGEST_SPILL:
                break
        return None

    def prepare_save(self) -> bool:
        """Takes one short step toward a `begin_save` that is short too. Returns if it now is."""
        buffer = self._buffer = self._buffer or CopyBuffer(self.size)
        if self._to_remap or (self._to_merge and not self.failure):
            self.spill()
        elif buffer.ready_bytes < self._bytes_to_copy:
            buffer.touch(BLOCK_BYTES)
        else:
            private = self._private_bytes()
            self._to_merge, held = self._much_changed(private), sum(private.values())
            if self.failure or not self._to_merge:
                self._bytes_to_copy = held + held // 8  # more will change meanwhile
                return held <= buffer.ready_bytes or self.size <= SMALL
        return False

    def begin_save(self, scrub: bool, is_waited_for: bool = False) -> Callable[[], Contents]:
        """Copies the changed pages. The call that it returns writes what differs from the last
        save, on any thread, while the arrays are in use again.

        With `scrub`, no file that it refers to holds text that has been erased. If the call
        `is_waited_for`, nothing is copied, and no array may change meanwhile.
        """
        contents = Contents(facts={name: current() for name, current in [*self._facts.items()]})
        used: list[tuple[MappedArray[Any], Block]] = []
        with self._lock:
            for name, array in self._arrays.items():
                contents.arrays[name] = saved = array.describe()
                if array.is_as_saved and not (scrub and array.is_text):
                    saved.blocks = [block.file for block in array.blocks if block.file]
                else:
                    array.use()
                    used += [(array, block) for block in array.blocks]
            for array, block in used:
                if array.is_text and block.maps_old_file:  # which this save will have removed
                    block.remap()
            buffer = self._buffer or CopyBuffer(0)
            self._buffer, self._bytes_to_copy = None, 0
            copies = {} if is_waited_for else {block: block.copy(buffer) for _, block in used}
            private = {block: copy.contents.size for block, copy in copies.items()}
            anew = set(self._blocks() if self.size <= SMALL else self._much_changed(private))

        def write() -> Contents:
            for array, block in used:
                copy = copies.pop(block, None) or block.copy(None)
                flags = block in anew, scrub and array.is_text, array.dtype == np.float32
                contents.arrays[array.name].blocks.append(block.make_saved(copy, *flags))
                if block.maps_old_file:
                    block.remap() if is_waited_for else self._to_remap.append(block)
            sync(self._folder)
            return contents

        return write

    def stop_saving(self) -> None:
        """Lets go of the parts, so that memory and files are freed as soon as those are unused."""
        self._facts = {name: current().copy for name, current in self._facts.items()}

    def unsaved_bytes(self) -> int:
        """The most that a save could need."""
        is_small = self.size <= SMALL
        return sum(
            block.size
            for block in self._blocks()
            if is_small or not block.file or block.file.checksum is None or block.private_bytes()
        )

    def unused_files(self) -> list[Path]:
        """Those in the folder that none of its blocks stands on."""
        with self._lock:
            own = {f.name for block in self._blocks() if block.file for f in block.file.files()}
            return [path for path in self._folder.glob("*") if path.name not in own]

    def _add(self, name: str, kind: SavedArray) -> MappedArray[Any]:
        place = self._place if self._is_writer else self._place_unsaved
        self._arrays[name] = MappedArray(name, kind, self._folder, place)
        return self._arrays[name]

    def _blocks(self) -> list[Block]:
        return [block for array in [*self._arrays.values()] for block in array.blocks]

    def _look(self, started: float) -> dict[Block, int] | None:
        """As `_private_bytes`, over several calls in a large store. None until the last."""
        blocks = self._blocks() if self.size > IN_MEMORY else []
        unseen = [block for block in reversed(blocks) if block not in self._seen]
        allowed = max(LONGEST_LOOK, (started - self._last_look) / 4 if self._seen else 0)
        while unseen:
            block = unseen.pop()
            self._seen[block] = block.private_bytes()
            if time.monotonic() - started > allowed:
                break
        self._last_look = time.monotonic()
        self._seconds_looked += self._last_look - started
        if unseen:
            return None
        private, self._seen = {block: self._seen[block] for block in blocks}, {}
        self._next_look = started + max(SPILL_SECONDS, self._seconds_looked / SPILL_SHARE)
        self._seconds_looked = 0
        return private

    def _private_bytes(self) -> dict[Block, int]:
        return {block: block.private_bytes() for block in self._blocks()}

    def _much_changed(self, private: dict[Block, int] | None = None) -> list[Block]:
        """The blocks to merge. As in a log-structured file system, they are ranked by the share
        changed times their age, since one that has filled quickly would soon fill again.
        """
        if self.size <= IN_MEMORY:
            return []
        private = {
            b: n for b, n in (private or self._private_bytes()).items() if not b.maps_old_file
        }
        held, chosen = sum(private.values()), []

        def gain(block: Block) -> float:
            return private[block] / block.size * (1 + (block.file.age if block.file else 0))

        if held > SPILLED_AT * IN_MEMORY:
            for block in sorted(private, key=gain, reverse=True):
                if held <= SPILLED_TO * IN_MEMORY:
                    break
                is_worth_it = private[block] > LEAST_MERGED * block.size
                if is_worth_it and block.capacity >= SMALLEST_WORKING_FILE:
                    chosen.append(block)
                    held -= private[block]
        return chosen

    def _place(self, blocks: list[Block], is_kept: bool = True) -> None:
        """Gives blocks working files, in a large store. On a full disk they stay in memory."""
        if self.size + sum(block.capacity for block in blocks[1:]) <= IN_MEMORY:
            return
        try:
            for block in blocks:
                if not block.is_working and block.capacity >= SMALLEST_WORKING_FILE:
                    with self._lock:
                        block.make_working(is_kept)
                    self.failure = None
        except OSError as error:
            self.failure = error

    def _place_unsaved(self, blocks: list[Block]) -> None:
        self._place([block for block in blocks if not block.file], is_kept=False)


def _empty(dtype: type[Item], row_shape: tuple[int, ...], is_text: bool = False) -> SavedArray:
    return SavedArray(
        dtype=np.dtype(dtype).str, shape=(0, *row_shape), block_bytes=BLOCK_BYTES, is_text=is_text
    )
