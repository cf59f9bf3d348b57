"""What an export of vectors holds, and which writer a file takes."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from p2v_stream.errors import P2VError
from p2v_stream.formats.files.output import check_place, check_suffix, is_stream
from p2v_stream.formats.vectors import writers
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
        if not (name := next(by_suffix, "npz" if is_stream(path) else None)):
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


def decimals(vector: Vectors, between: str) -> str:
    """Nine digits give back the same float32."""
    return between.join(["%.9g"] * len(vector)) % tuple(vector.tolist())
