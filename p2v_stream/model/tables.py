"""Tables of vectors, laid out for the kernel."""

import zlib
from functools import cached_property
from typing import Protocol

import numpy as np

from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import CACHE_LINE, Growing, Rows, Vectors, check_rows, finite
from p2v_stream.storage.store import Store

LINE_FLOATS = CACHE_LINE // 4
ROWS_IN_A_STEP = 4096


class KernelTable(Protocol):
    """What the kernel needs of a table."""

    @property
    def padded(self) -> Vectors: ...
    @property
    def decay(self) -> Vectors: ...
    @property
    def held(self) -> Vectors: ...
    @property
    def dimension(self) -> int: ...


class Table:
    """A vector and a rate of decay for each row. Rows are padded with zeros to whole lines.

    In a store it is saved under its `name`. Without a name it is the store's scratch.
    """

    _padded: Growing[np.float32]
    _decay: Growing[np.float32]
    _held: Growing[np.float32]

    def __init__(
        self, dimension: int, n_rows: int = 0, store: Store | None = None, name: str = ""
    ) -> None:
        self.dimension, store = dimension, store or Store()
        width = -(-dimension // LINE_FLOATS) * LINE_FLOATS
        if name:
            self._padded = store.array(name, np.float32, width)
            self._decay = store.array(f"{name}.decay", np.float32)
            self._held = store.array(f"{name}.held", np.float32)
        else:
            self._padded, self._decay = store.scratch(np.float32, width), store.scratch(np.float32)
            self._held = Growing(np.float32)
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

    @property
    def held(self) -> Vectors:
        """The share of each step of training that a row does not take. Empty until `hold`."""
        return self._held.values

    def hold(self) -> None:
        """Training leaves every present row where it is."""
        self._held.grow(len(self))
        self.held[self.held < 1] = 1

    def release(self) -> None:
        self._held.clear()

    def grow(self, n_rows: int) -> None:
        self._padded.grow(n_rows)
        self._decay.grow(n_rows)
        if len(self.held):
            self._held.grow(n_rows)

    def expect_writes(self) -> None:
        """Comes before most vectors are written."""
        self._padded.expect_writes()

    def rotate(self, matrix: Vectors) -> None:
        self.expect_writes()
        for start in range(0, len(self), ROWS_IN_A_STEP):
            some = self.vectors[start : start + ROWS_IN_A_STEP]
            some[:] = some @ matrix

    def check(self, n_rows: int) -> None:
        check_rows(self.decay, n_rows)
        check_rows(self.held, n_rows if len(self.held) else 0)
        check_rows(finite(self.padded), n_rows)


def starting_vectors(names: list[str], dimension: int, seed: int) -> Vectors:
    """Uniform in ±0.5 / dimension, and a function of each name alone."""
    keys = np.array([zlib.crc32(name.encode(), seed) for name in names], np.uint64)
    bits = (keys[:, None] << np.uint64(32)) + np.arange(dimension, dtype=np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's mixing steps
        bits = (bits ^ (bits >> np.uint64(29))) * np.uint64(multiplier)
    uniform: Vectors = (bits >> np.uint64(40)).astype(np.float32) / np.float32(1 << 24)
    return (uniform - np.float32(0.5)) / np.float32(dimension)


class Embedding:
    """The input vectors `v` and the output vectors `u` of the rows that `names` has."""

    def __init__(self, store: Store, kind: str, names: IdMap, dimension: int, seed: int) -> None:
        self._store, self._kind, self._names, self._seed = store, kind, names, seed
        self.v = Table(dimension, 0, store, f"model.{kind}-inputs")

    @cached_property
    def u(self) -> Table:
        """Opened when first needed, since most questions do without it."""
        return Table(self.v.dimension, 0, self._store, f"model.{self._kind}-outputs")

    def grow(self, centre: Vectors | float = 0) -> None:
        """Adds a row beside `centre` for each name past the last row."""
        n_rows = len(self._names)
        for start in range(len(self.v), n_rows, ROWS_IN_A_STEP):
            stop = min(start + ROWS_IN_A_STEP, n_rows)
            self.v.grow(stop)
            self.v.vectors[start:] = centre + self._starting_vectors(range(start, stop))
        self.u.grow(n_rows)

    def renew(self, rows: Rows, centre: Vectors | float = 0) -> None:
        """For rows that have gone to another name."""
        if len(rows):
            self.v.vectors[rows] = centre + self._starting_vectors(rows.tolist())
            self.u.vectors[rows] = 0

    def expect_writes(self) -> None:
        self.v.expect_writes()
        self.u.expect_writes()

    def rotate(self, matrix: Vectors) -> None:
        self.v.release()  # so that the centre is measured again
        self.v.rotate(matrix)
        self.u.rotate(matrix)

    def check(self) -> None:
        self.v.check(len(self._names))
        self.u.check(len(self._names))

    def _starting_vectors(self, rows: range | list[int]) -> Vectors:
        return starting_vectors([self._names[row] for row in rows], self.v.dimension, self._seed)


class WordEmbedding(Embedding):
    """Words also have a vector in the text encoder, which starts at zero."""

    @cached_property
    def encoder(self) -> Table:
        return Table(self.v.dimension, len(self.v), self._store, "model.word-encoder")

    def grow(self, centre: Vectors | float = 0) -> None:
        super().grow(centre)
        self.encoder.grow(len(self.v))

    def renew(self, rows: Rows, centre: Vectors | float = 0) -> None:
        super().renew(rows, centre)
        self.encoder.vectors[rows] = 0

    def expect_writes(self) -> None:
        super().expect_writes()
        self.encoder.expect_writes()

    def rotate(self, matrix: Vectors) -> None:
        super().rotate(matrix)
        self.encoder.rotate(matrix)

    def check(self) -> None:
        super().check()
        self.encoder.check(len(self._names))
