"""Vectors to a file, which is replaced only once the new one is whole."""

import logging
import os
import pkgutil
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from p2v_stream.errors import P2VError
from p2v_stream.formats import writers
from p2v_stream.storage.arrays import Vectors

DEFAULT = "npz"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class VectorExport:
    ids: list[str]
    vectors: Vectors
    columns: Mapping[str, type]  # of the metadata: a scalar's type, or list for a list of strings
    describe: Callable[[str], Mapping[str, Any]]  # gives an id's metadata
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # beside `vectors`, in .npz

    def rows(self) -> Iterable[dict[str, Any]]:
        return ({"id": id, **self.describe(id)} for id in self.ids)


@dataclass(frozen=True)
class VectorWriter:
    name: str
    suffixes: tuple[str, ...]
    write: Callable[[Path, VectorExport], None]


def writer_for(path: Path, name: str | None = None) -> VectorWriter:
    """By name, or else by the suffix. It fails early for a file that could not be written."""
    check_place(path)
    modules = pkgutil.iter_modules(writers.__path__, f"{writers.__name__}.")
    known: dict[str, VectorWriter] = {
        w.name: w for module in modules for w in import_module(module.name).WRITERS
    }
    if not name and path.suffix.lower() in (".bib", ".ris", ".csv"):
        log.warning("%s gets vectors, as %s. `p2v write` lists the papers.", path, DEFAULT)
    by_suffix = (w.name for w in known.values() if path.suffix.lower() in w.suffixes)
    if (chosen := (name or next(by_suffix, DEFAULT)).lower()) not in known:
        raise P2VError(f"{name!r} is not a format to export. These are: {', '.join(known)}.")
    return known[chosen]


def check_place(path: Path) -> None:
    if path.is_dir():
        raise P2VError(f"{path} is a folder, but --out names a file.")
    if not path.parent.is_dir():
        raise P2VError(f"The folder {path.parent} is missing.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # a pipe or a device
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


def decimals(vector: Vectors, between: str) -> str:
    """Nine digits give back the same float32."""
    return between.join(["%.9g"] * len(vector)) % tuple(vector.tolist())
