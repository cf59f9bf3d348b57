"""An output file, which is replaced only once the new one is whole."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from p2v_stream.errors import P2VError


def check_suffix(path: Path, format: str, suffixes: Sequence[str]) -> None:
    """A name that says another format is more likely a slip, and may be a file of the user's."""
    if path.suffix and path.suffix.lower() not in suffixes:
        fitting = " or ".join(suffixes)
        raise P2VError(f"The suffix of {path} does not fit {format}, which takes {fitting}.")


def is_stream(path: Path) -> bool:
    """A pipe or a device."""
    return path.exists() and not path.is_file()


def check_place(path: Path) -> None:
    if path.is_dir():
        raise P2VError(f"{path} is a folder, but --out names a file.")
    if not path.parent.is_dir():
        raise P2VError(f"The folder {path.parent} is missing.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if is_stream(path):
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name[:100]}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
