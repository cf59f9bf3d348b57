"""The files of a checkpoint. Once it is sealed, a file is never written again."""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from crc32c import crc32c
from pydantic import BaseModel, Field

from p2v_stream.errors import Damaged
from p2v_stream.storage.arrays import finite

CHUNK_BYTES = 1 << 20


class SavedFile(BaseModel):
    name: str = Field(pattern=r"^\w[\w.-]*$")
    size: int = Field(0, ge=0)
    checksum: int | None = None  # CRC-32C, once it is sealed
    modified: int = 0  # in seconds; reading is skipped while the file still has this time

    def seal(self, folder: Path, holds_floats: bool = False) -> None:
        """Puts it safely on the disk. Floats must be finite."""
        path = folder / self.name
        checksum = checksum_of(path, holds_floats)
        self.modified = int(time.time()) - 2  # in the past, so that any later write changes it
        os.utime(path, (self.modified, self.modified))
        sync(path)
        self.checksum = checksum

    def verify(self, folder: Path, always: bool) -> bool:
        """Reads it if it has been written since it was sealed, or `always`. Returns if it did."""
        found = (path := folder / self.name).stat()
        if found.st_size != self.size:
            raise Damaged(path, f"it has {found.st_size:,} bytes, not {self.size:,}")
        is_read = self.checksum is not None and (always or found.st_mtime != self.modified)
        if is_read and checksum_of(path) != self.checksum:
            raise Damaged(path, "its checksum is wrong")
        return is_read


@contextmanager
def create(folder: Path, stem: str) -> Iterator[tuple[SavedFile, IO[bytes]]]:
    """A file under a name that was never used. A full disk gets its room back."""
    file = SavedFile(name=f"{stem}.{uuid.uuid4().hex[:8]}")
    folder.mkdir(exist_ok=True)
    try:
        with (folder / file.name).open("x+b") as opened:
            yield file, opened
    except OSError:
        (folder / file.name).unlink(missing_ok=True)
        raise


def checksum_of(path: Path, holds_floats: bool = False) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            checksum = crc32c(chunk, checksum)
            if holds_floats:
                finite(np.frombuffer(chunk, np.float32))
    return checksum


def link(file: Path, folder: Path) -> None:
    """Gives the file a name in this folder too, unless it has that already."""
    with suppress(FileExistsError):
        (folder / file.name).hardlink_to(file)


def share(file: Path, folder: Path) -> None:
    """As `link`, for a sealed file. A file system without hard links gets a copy."""
    try:
        link(file, folder)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS):
            raise
        copy(file, folder)


def copy(file: Path, folder: Path) -> None:
    sync(Path(shutil.copy2(file, folder / file.name)))


def remove(path: Path) -> None:
    """Removes a file or a folder, if it is there.

    An NFS client keeps a file that is still open or mapped as `.nfsXXXX` until it is closed.
    Such a file stays, and so do the folders around it.
    """
    try:
        if path.is_dir() and not path.is_symlink():
            for entry in [*path.iterdir()]:
                remove(entry)
            path.rmdir()
        else:
            path.unlink()
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EBUSY, errno.ENOTEMPTY, errno.EEXIST):
            raise


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
