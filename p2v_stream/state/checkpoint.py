"""A checkpoint's manifest. It names the blocks and patches that make up the library."""

from pathlib import Path
from typing import Any

from crc32c import crc32c
from pydantic import BaseModel, ValidationError

from p2v_stream.errors import Damaged, P2VError, explain
from p2v_stream.state import format_1
from p2v_stream.storage.files import checksum_of, sync
from p2v_stream.storage.mapped_store import Contents

FORMAT = 3
MANIFEST, TRAINED = "manifest.json", "trained.json"
_CHECKSUM = b'{"checksum":"%08x",'  # opens the manifest, and covers the rest of its bytes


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
    rebuild: str = ""
    file_events: int = 0
    deleted_in: int = 0
    journal_start: int = 0  # the bytes of its own journal that it already holds
    contents: Contents = Contents()
    checksums: dict[str, int] = {}  # of format 1's files

    def write(self, checkpoint: Path) -> None:
        rest = self.model_dump_json(exclude={"checksums"}).encode()[1:]
        (checkpoint / MANIFEST).write_bytes(_CHECKSUM % crc32c(rest) + rest)
        sync(checkpoint / MANIFEST)


class Trained(_Versioned):
    """The totals after the last run of `p2v train`, whose events no topic can send again.

    They are kept outside the checkpoints, to tell what is missing when those are damaged.
    """

    events: int
    papers: int


def read_manifest(checkpoint: Path) -> Manifest:
    text = (checkpoint / MANIFEST).read_bytes()
    try:
        version = _Versioned.model_validate_json(text).format
        if version > FORMAT:
            raise P2VError(
                f"{checkpoint} has format {version}, and this p2v-stream reads up to {FORMAT}. "
                "Upgrade p2v-stream."
            )
        manifest = Manifest.model_validate_json(text)
    except ValidationError as error:
        raise Damaged(checkpoint / MANIFEST, explain(error)) from None
    rest = text[len(_CHECKSUM % 0) :]
    is_sound = text == _CHECKSUM % crc32c(rest) + rest
    if not (is_sound if version > 1 else format_1.manifest_is_sound(text)):
        raise Damaged(checkpoint / MANIFEST, "its checksum is wrong")
    return manifest


def verify_files(manifest: Manifest, checkpoint: Path, blocks: Path, always: bool) -> bool:
    """Raises if one is damaged. Returns whether any had to be read to tell."""
    if manifest.format > 1:
        return manifest.contents.verify(blocks, checkpoint, always)
    for name, checksum in manifest.checksums.items():
        if checksum_of(checkpoint / name) != checksum:
            raise Damaged(checkpoint / name, "its checksum is wrong")
    return True
