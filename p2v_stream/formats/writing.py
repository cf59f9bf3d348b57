"""Vectors to a file, which is replaced only once the new one is whole."""

import os
import pkgutil
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from p2v_stream.errors import P2VError
from p2v_stream.formats import writers
from p2v_stream.storage.arrays import Vectors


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
    known, suffix = _writers(), path.suffix.lower()
    if name is None:
        by_suffix = (w.name for w in known.values() if suffix in w.suffixes)
        if not (name := next(by_suffix, "npz" if _is_stream(path) else None)):
            suffixes = ", ".join(one for w in known.values() for one in w.suffixes)
            raise P2VError(
                f"The suffix of {path} names no format for vectors. These do: {suffixes}. "
                "`p2v write` lists papers as .bib, .ris, .json or .csv."
            )
    if not (writer := known.get(name.lower())):
        raise P2VError(f"{name!r} is not a format to export. These are: {', '.join(known)}.")
    check_suffix(path, name, writer.suffixes)
    return writer


def _writers() -> dict[str, VectorWriter]:
    modules = pkgutil.iter_modules(writers.__path__, f"{writers.__name__}.")
    return {w.name: w for module in modules for w in import_module(module.name).WRITERS}


def check_suffix(path: Path, format: str, suffixes: Sequence[str]) -> None:
    """A name that says another format is more likely a slip, and may be a file of the user's."""
    if path.suffix and path.suffix.lower() not in suffixes:
        fitting = " or ".join(suffixes)
        raise P2VError(f"The suffix of {path} does not fit {format}, which takes {fitting}.")


def _is_stream(path: Path) -> bool:
    """A pipe or a device."""
    return path.exists() and not path.is_file()


def check_place(path: Path) -> None:
    if path.is_dir():
        raise P2VError(f"{path} is a folder, but --out names a file.")
    if not path.parent.is_dir():
        raise P2VError(f"The folder {path.parent} is missing.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    if _is_stream(path):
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
