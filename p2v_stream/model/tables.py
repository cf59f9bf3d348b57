"""Tables of vectors, laid out for the kernel."""

import zlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.library.files import Files, array_file, read_array
from p2v_stream.storage.arrays import CACHE_LINE, Growing, Rows, Vectors

LINE_FLOATS = CACHE_LINE // 4


class Table:
    """A vector and a rate of decay for each row. Rows are padded with zeros to whole lines."""

    def __init__(self, dimension: int, n_rows: int = 0) -> None:
        self.dimension = dimension
        self._padded = Growing(np.float32, -(-dimension // LINE_FLOATS) * LINE_FLOATS)
        self._decay = Growing(np.float32)
        self.grow(n_rows)

    def __len__(self) -> int:
        return len(self.padded)

    @property
    def padded(self) -> Vectors:
        return self._padded.values

    @property
    def vectors(self) -> Vectors:
        return self.padded[:, : self.dimension]

    @property
    def decay(self) -> Vectors:
        """The share of itself that a row loses at each touch, at a rate of 1."""
        return self._decay.values

    def grow(self, n_rows: int) -> None:
        self._padded.grow(n_rows)
        self._decay.grow(n_rows)


def starting_vectors(names: list[str], dimension: int, seed: int) -> Vectors:
    """Uniform in ±0.5 / dimension, and a function of each name alone."""
    keys = np.array([zlib.crc32(name.encode(), seed) for name in names], np.uint64)
    bits = (keys[:, None] << np.uint64(32)) + np.arange(dimension, dtype=np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's mixing steps
        bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(multiplier)
    uniform: Vectors = (bits >> np.uint64(40)).astype(np.float32) / np.float32(1 << 24)
    return (uniform - np.float32(0.5)) / np.float32(dimension)


class Embedding:
    """The input vectors `v` and the output vectors `u` of one kind of row."""

    def __init__(self, name: str, dimension: int, seed: int) -> None:
        self.v, self.u = Table(dimension), Table(dimension)
        self._seed = seed
        self._files = {f"{name}-inputs.npy": self.v, f"{name}-outputs.npy": self.u}

    def grow(self, names: list[str], centre: Vectors | float = 0) -> None:
        """Adds a row beside `centre` for each of `names` past the last row."""
        for start in range(len(self.v), len(names), 4096):
            new = names[start : start + 4096]
            self.v.grow(start + len(new))
            self.v.vectors[start:] = centre + starting_vectors(new, self.v.dimension, self._seed)
        self.u.grow(len(names))

    def renew(self, rows: Rows, names: list[str], centre: Vectors | float = 0) -> None:
        """For rows that have gone to another name."""
        if len(rows):
            new = [names[row] for row in rows.tolist()]
            self.v.vectors[rows] = centre + starting_vectors(new, self.v.dimension, self._seed)
            self.u.vectors[rows] = 0

    def snapshot(self) -> Files:
        """Shares the tables, so training must pause until the files are written."""
        return {name: partial(_if_finite, table.vectors) for name, table in self._files.items()}

    def restore(self, folder: Path, n_rows: int) -> None:
        for name, table in self._files.items():
            table.grow(n_rows)
            table.vectors[:] = read_array(folder / name, n_rows)
            finite(table.vectors)


class NotFinite(P2VError):
    def __init__(self) -> None:
        super().__init__(
            "A vector is not finite. If it happens again, lower `rate` or raise `decay`."
        )


def finite(vectors: Vectors) -> Vectors:
    if not np.isfinite(np.einsum("...i,...i", vectors, vectors)).all():
        raise NotFinite
    return vectors


def _if_finite(vectors: Vectors) -> Iterable[bytes]:
    return array_file(finite(vectors))()
