"""How a part of the state describes itself to a checkpoint.

A part's `snapshot()` returns `Files` at once and cheaply. Their contents are produced later,
on another thread, and show the part as it was at the snapshot.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from pydantic_core import from_json, to_json

from p2v_stream.storage._ragged import Ragged

Content = Callable[[], Iterable[bytes]]
Files = dict[str, Content]

CHUNK_BYTES = 1 << 20


def json_file(value: object) -> Content:
    return lambda: [to_json(value)]


def array_file(array: NDArray[Any]) -> Content:
    """An .npy file, in chunks so that a large table is never copied whole."""

    def chunks() -> Iterator[bytes]:
        header = io.BytesIO()
        layout = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
        npy.write_array_header_1_0(header, layout)
        yield header.getvalue()
        step = CHUNK_BYTES // max(array[:1].nbytes, 1) + 1
        for start in range(0, len(array), step):
            yield array[start : start + step].tobytes()

    return chunks


def ragged_files(name: str, ragged: Ragged) -> Files:
    frozen = ragged.freeze()
    return {
        f"{name}.lengths.npy": lambda: array_file(frozen.lengths())(),
        f"{name}.items.npy": lambda: array_file(frozen.items())(),
    }


def read_json(path: Path) -> Any:
    return from_json(path.read_bytes(), cache_strings=False)


def read_array(path: Path, n_rows: int | None = None) -> NDArray[Any]:
    array: NDArray[Any] = np.load(path, mmap_mode="r", allow_pickle=False)
    if n_rows not in (None, len(array)):
        raise ValueError(f"{path.name} has {len(array)} rows, not {n_rows}")
    return array


def read_rows(path: Path, n_targets: int, lowest: int = 0) -> NDArray[np.int32]:
    """Native code uses these as indices without checking them again."""
    rows = read_array(path)
    if rows.dtype != np.int32 or (rows.size and not lowest <= rows.min() <= rows.max() < n_targets):
        raise ValueError(f"{path.name} points to rows that do not exist")
    return rows


def read_ragged(folder: Path, name: str, n_rows: int, n_targets: int, lowest: int = 0) -> Ragged:
    return Ragged.from_packed(
        read_array(folder / f"{name}.lengths.npy", n_rows),
        read_rows(folder / f"{name}.items.npy", n_targets, lowest),
    )
