"""A Redis vector set that follows the hashes, so that any client can ask VSIM."""

import logging
import time
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from p2v_stream.library.ids import Status
from p2v_stream.model.engine import Engine
from p2v_stream.storage.arrays import Growing, Rows, Vectors, as_rows
from p2v_stream.streaming.connections.redis import (
    VECTOR_TYPE,
    Command,
    RedisConnection,
    RedisFailure,
)

ADDED_PER_STEP = 8  # each holds Redis for about half a millisecond
SKETCH_BITS = 256
MOVED_BITS = 3  # a cosine of about 0.999
FEWEST_MOVES_FOR_REBUILD = 1000
# Seconds before a set that gave way is tried again. They double while it does not fit.
FIRST_PAUSE, LONGEST_PAUSE = 4, 600

log = logging.getLogger(__name__)


class VectorSet:
    """Only papers that have moved are added again. Each such move frays the set's graph, so once
    half of the papers have moved, a new set is built beside it and takes its place.
    """

    def __init__(self, redis: RedisConnection, engine: Engine) -> None:
        self._redis, self._keys, self._engine = redis, redis.keys, engine
        self._ids = engine.library.ids
        shape = engine.settings.dimension, SKETCH_BITS
        self._planes = np.random.default_rng(0).standard_normal(shape, np.float32)
        self._sketches = Growing(np.uint8, SKETCH_BITS // 8)  # of the vectors that the set has
        self._new: dict[int, None] = {}
        self._moved: dict[int, None] = {}
        self._blank: set[int] = set()  # left out, as they are nobody's neighbour
        self._moves = 0
        self._built: int | None = None  # rows done, while a set is being built
        self._building = self._keys.index
        self._is_wanted, self._in_use = engine.settings.vector_set, False
        self._gave_way, self._pause = False, FIRST_PAUSE
        self._retry_at: float | None = None

    @property
    def busy(self) -> bool:
        return self._in_use and bool(self._new or self._moved or self._built is not None)

    def restart(self, same_space: bool) -> None:
        """For a Redis whose set may hold anything. One of this space serves meanwhile."""
        self._in_use = self._is_wanted and not self._gave_way and self._is_possible()
        self._retry_at = None
        if not (same_space and self._in_use):
            self._redis.send([("UNLINK", self._keys.index)])
        self._begin_building()

    def note(self, rows: Rows, vectors: Vectors, are_new: bool) -> None:
        if self._in_use and are_new:
            self._new.update(dict.fromkeys(rows.tolist()))
        elif self._in_use:
            self._sketches.grow(len(self._ids))
            flips = np.bitwise_count(self._sketch(vectors) ^ self._sketches.values[rows]).sum(
                axis=1
            )
            is_added = True if self._built is None else rows < self._built
            self._moved.update(dict.fromkeys(rows[(flips > MOVED_BITS) & is_added].tolist()))

    def removal(self, name: str) -> Iterator[Command]:
        return (("VREM", key, name) for key in self._sets() if self._in_use)

    def check(self) -> None:
        """For when the hashes are whole."""
        if self._gave_way:
            self._retry_at = self._retry_at or time.monotonic() + self._pause
            if time.monotonic() >= self._retry_at:
                self._gave_way, self._pause = False, min(2 * self._pause, LONGEST_PAUSE)
                self.restart(same_space=False)
        elif self._in_use and not self.busy:
            self._pause = FIRST_PAUSE
            left_out = self._ids.having(Status.PAPER, as_rows(list(self._blank)))
            [held] = self._redis.send([("VCARD", self._keys.index)])
            if held != self._ids.n_papers - len(left_out):
                self._begin_building()

    def abandon_building(self) -> None:
        self._redis.send([("UNLINK", self._keys.next_index)])

    def give_way(self) -> None:
        """Where Redis is full, the hashes come first."""
        if any(self._redis.send(("UNLINK", key) for key in self._sets())):
            log.warning("Redis is full, so %s is dropped until there is room.", self._keys.index)
            self._gave_way, self._in_use = True, False

    def step(self) -> None:
        if self._new:
            self._add(_take(self._new), self._sets())
        elif self._built is not None:
            self._build(self._built)
        elif self._moves + len(self._moved) > max(self._ids.n_papers / 2, FEWEST_MOVES_FOR_REBUILD):
            self._begin_building()
        else:
            self._moves += len(rows := _take(self._moved))
            self._add(rows, self._sets(), again=True)

    def _is_possible(self) -> bool:
        """Redis may be too old, or may not let this user run these commands."""
        key = self._keys.next_index
        try:
            self._redis.send([("VADD", key, "VALUES", 1, 1, ""), ("VREM", key, ""), ("VCARD", key)])
        except RedisFailure as error:
            if not error.lacks_command:
                raise
            log.info("No vector set is kept. %s", error)
            return False
        return True

    def _begin_building(self) -> None:
        index, beside = self._keys.index, self._keys.next_index
        exists, _ = self._redis.send([("EXISTS", index), ("UNLINK", beside)])
        self._building, self._built, self._moves = beside if exists else index, 0, 0
        self._moved.clear()

    def _build(self, start: int) -> None:
        self._built = min(start + ADDED_PER_STEP, len(self._ids))
        self._add(as_rows(np.arange(start, self._built)), [self._building])
        if self._built == len(self._ids):
            if self._building != self._keys.index:
                self._redis.rename(self._building, self._keys.index)
            self._building, self._built = self._keys.index, None

    def _add(self, rows: Rows, keys: Iterable[str], again: bool = False) -> None:
        rows = self._ids.having(Status.PAPER, rows)
        vectors = self._engine.published(rows).astype(VECTOR_TYPE)
        self._sketches.grow(len(self._ids))
        self._sketches.values[rows] = self._sketch(vectors)
        self._blank.difference_update(rows.tolist())
        self._blank.update(rows[self._engine.blank(rows)].tolist())
        commands: list[Command] = []
        for key, (row, vector) in product(keys, zip(rows.tolist(), vectors, strict=True)):
            name = self._ids.names[row]
            if again:  # Redis 8.8 does not pass an update in place on to its replicas
                commands.append(("VREM", key, name))
            if row not in self._blank:  # NOQUANT, as bytes would reorder papers that lie close
                commands.append(("VADD", key, "FP32", vector.tobytes(), name, "NOQUANT"))
        self._redis.send(commands)

    def _sets(self) -> set[str]:
        return {self._keys.index, self._building}

    def _sketch(self, vectors: Vectors) -> NDArray[np.uint8]:
        """The share of two sketches' bits that differ is the vectors' angle over π."""
        return np.packbits(vectors @ self._planes > 0, axis=1)


def _take(waiting: dict[int, None]) -> Rows:
    return as_rows([waiting.popitem()[0] for _ in range(min(len(waiting), ADDED_PER_STEP))])
