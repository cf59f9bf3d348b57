"""One saved whole: a folder of JSON and .npy files that appears at once or not at all."""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from crc32c import crc32c
from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError, explain
from p2v_stream.library.files import CHUNK_BYTES, Files
from p2v_stream.state.room import NoRoom, lacks_room

FORMAT = 2
BLOCK_BYTES = 4096
MANIFEST, TRAINED = "manifest.json", "trained.json"
SINCE_FORMAT_2 = {"library", "file_events", "deleted_in", "journal_start"}


class Damaged(P2VError):
    def __init__(self, path: Path, how: object) -> None:
        super().__init__(f"{path} is damaged: {how}.")


class Position(BaseModel):
    """How far the library has read the deltas topic."""

    topic_id: str | None = None
    next_offset: int = 0
    sources: dict[str, str] = {}  # the names of the input topics that it has met, by id


class _Versioned(BaseModel):
    format: int = FORMAT


class Manifest(_Versioned):
    settings: dict[str, Any]
    position: Position
    epoch: int
    library: str = ""
    file_events: int = 0
    deleted_in: int = 0
    journal_start: int = 0  # the bytes of its own journal that it already holds
    checksums: dict[str, int] = {}  # CRC-32C, by file
    checksum: int = 0

    def own_checksum(self) -> int:
        facts = self.model_dump(exclude={"checksum", *(SINCE_FORMAT_2 if self.format < 2 else ())})
        return crc32c(json.dumps(facts, sort_keys=True).encode())


class Trained(_Versioned):
    """The totals after the last run of `p2v train`, whose events no topic can send again.

    They are kept outside the checkpoints, to tell what is missing when those are damaged.
    """

    events: int
    papers: int


def write_checkpoint(
    folder: Path, manifest: Manifest, files: Files, when_written: Callable[[], None]
) -> None:
    """`when_written` is called just before it appears, when it needs no more room."""
    partial = folder.with_suffix(".partial")
    try:
        partial.mkdir()
        checksums = {name: _write(partial / name, content()) for name, content in files.items()}
        complete = manifest.model_copy(update={"checksums": checksums})
        complete.checksum = complete.own_checksum()
        _write(partial / MANIFEST, [complete.model_dump_json(indent=2).encode()])
        sync(partial)
        when_written()
        partial.rename(folder)
    except OSError as error:
        if lacks_room(error):
            raise NoRoom(folder.parent, error, size_of(files)) from None
        raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)  # a full disk gets its space back
    sync(folder.parent)


def size_of(files: Files) -> int:
    """On a disk, where each file ends in a block that is partly used."""
    return sum(BLOCK_BYTES + sum(map(len, content())) for content in files.values())


def read_manifest(folder: Path) -> Manifest:
    """Also checks every file against its checksum."""
    text = (folder / MANIFEST).read_bytes()
    try:
        version = _Versioned.model_validate_json(text).format
        if version > FORMAT:
            raise P2VError(
                f"{folder} has format {version}, and this p2v-stream reads up to {FORMAT}. "
                "Upgrade p2v-stream."
            )
        manifest = Manifest.model_validate_json(text)
    except ValidationError as error:
        raise Damaged(folder / MANIFEST, explain(error)) from None
    if manifest.checksum != manifest.own_checksum():
        raise Damaged(folder / MANIFEST, "its checksum is wrong")
    for name, checksum in manifest.checksums.items():
        if _checksum(folder / name) != checksum:
            raise Damaged(folder / name, "its checksum is wrong")
    return manifest


def _write(path: Path, chunks: Iterable[bytes]) -> int:
    checksum = 0
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            checksum = crc32c(chunk, checksum)
        file.flush()
        os.fsync(file.fileno())
    return checksum


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = crc32c(chunk, checksum)
    return checksum


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
