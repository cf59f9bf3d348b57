"""Arrays that are written once, outside any checkpoint, for other processes to map.

The file is a line of JSON, and then the arrays that it lists.
"""

import math
import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeInt

from p2v_stream.storage._memory import AddressRange
from p2v_stream.storage.arrays import CACHE_LINE
from p2v_stream.storage.pages import bytes_of

LONGEST_HEADER = 1 << 16  # bytes

Arrays = Mapping[str, NDArray[Any]]
Facts = Mapping[str, Any]


class ArrayFile(NamedTuple):
    arrays: dict[str, NDArray[Any]]
    facts: dict[str, Any]


class _Header(BaseModel):
    arrays: dict[str, tuple[str, tuple[NonNegativeInt, ...]]]  # each one's type and shape
    facts: dict[str, Any]


def read_arrays(path: Path) -> ArrayFile:
    """Maps the file. Raises ValueError if it is not whole."""
    with path.open("rb") as file:
        return _mapped(file)


def save_arrays(path: Path, arrays: Arrays, facts: Facts | None = None) -> ArrayFile:
    """Replaces the file at one stroke, and returns the same arrays mapped from it."""
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("w+b") as file:
            mapped = write_arrays(file, arrays, facts)
            os.fsync(file.fileno())  # or a power cut could leave zeros under the final name
        partial.replace(path)
        return mapped
    finally:
        partial.unlink(missing_ok=True)


def write_arrays(file: IO[bytes], arrays: Arrays, facts: Facts | None = None) -> ArrayFile:
    """Returns the same arrays mapped from the file, which may then be closed."""
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    file.write(_Header(arrays=layout, facts=dict(facts or {})).model_dump_json().encode() + b"\n")
    for array in arrays.values():
        file.write(bytes(-file.tell() % CACHE_LINE))
        file.write(array.ravel().data)
    file.flush()
    return _mapped(file)


def _mapped(file: IO[bytes]) -> ArrayFile:
    file.seek(0)
    header = _Header.model_validate_json(file.readline(LONGEST_HEADER))
    end, size = file.tell(), os.fstat(file.fileno()).st_size
    memory = AddressRange(size)  # unlike Python's mmap, it keeps no file open
    memory.map_file(0, size, file.fileno())
    arrays = {}
    for name, (dtype, shape) in header.arrays.items():
        start = end + -end % CACHE_LINE
        try:
            flat = np.frombuffer(bytes_of(memory), dtype, math.prod(shape), start)
        except (TypeError, OverflowError) as error:
            raise ValueError(f"{name} has no usable type and shape") from error
        arrays[name], end = flat.reshape(shape), start + flat.nbytes
    if end != size:
        raise ValueError("the file holds more than its arrays")
    return ArrayFile(arrays, header.facts)
