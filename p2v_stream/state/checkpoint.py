"""One saved whole: a folder of JSON and .npy files that appears at once or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from crc32c import crc32c
from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError, explain
from p2v_stream.library.files import CHUNK_BYTES, Files

FORMAT = 1
MANIFEST = "manifest.json"


class Position(BaseModel):
    """How far the library has read the deltas topic."""

    topic_id: str | None = None
    next_offset: int = 0


class _Versioned(BaseModel):
    format: int = FORMAT


class Manifest(_Versioned):
    settings: dict[str, Any]
    position: Position
    epoch: int
    checksums: dict[str, int] = {}  # CRC-32C, by file


def write_checkpoint(folder: Path, manifest: Manifest, files: Files) -> None:
    partial = folder.with_suffix(".partial")
    partial.mkdir()
    checksums = {name: _write(partial / name, content()) for name, content in files.items()}
    complete = manifest.model_copy(update={"checksums": checksums})
    _write(partial / MANIFEST, [complete.model_dump_json(indent=2).encode()])
    _sync(partial)
    partial.rename(folder)
    _sync(folder.parent)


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
        raise _damaged(folder / MANIFEST, explain(error)) from None
    for name, checksum in manifest.checksums.items():
        if _checksum(folder / name) != checksum:
            raise _damaged(folder / name, "its checksum is wrong")
    return manifest


def _damaged(path: Path, how: str) -> P2VError:
    return P2VError(
        f"{path} is damaged: {how}. Restore it, or move {path.parent.name} away to go back to "
        "the checkpoint before."
    )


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


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
