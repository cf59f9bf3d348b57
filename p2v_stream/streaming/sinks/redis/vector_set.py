"""A Redis vector set that follows the hashes, so that any client can ask VSIM."""

import logging
import time
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import Rows, Vectors, as_rows
from p2v_stream.storage.store import Store
from p2v_stream.streaming.connections.redis import (
    VECTOR_TYPE,
    Command,
    RedisConnection,
    RedisFailure,
)
from p2v_stream.streaming.sinks.redis.attributes import Attributes
from p2v_stream.streaming.sinks.redis.row_queue import RowQueue
from p2v_stream.streaming.sinks.sink import Papers, PaperSource

ADDED_PER_STEP = 8  # each holds Redis for about half a millisecond
SKETCH_BITS = 256
MOVED_BITS = 3  # a cosine of about 0.999
FEWEST_MOVES_FOR_REBUILD = 1000
ROWS_COUNTED = 1 << 20  # at a time
# Seconds before a set that was dropped is tried again. They double while it does not fit.
FIRST_PAUSE, LONGEST_PAUSE = 4, 600

log = logging.getLogger(__name__)


class VectorSet:
    """Only papers that have moved are added again. Each move degrades the set's search graph, so
    once half of the papers have moved, a new set is built beside it and takes its place.
    """

    def __init__(
        self, redis: RedisConnection, source: PaperSource, settings: Settings, store: Store
    ) -> None:
        self._redis, self._keys, self._source = redis, redis.keys, source
        self._attributes = Attributes(redis, source, settings.attribute)
        self.has_attributes = bool(settings.attribute)
        shape = settings.dimension, SKETCH_BITS
        self._planes = np.random.default_rng(0).standard_normal(shape, np.float32)
        self._sketches = store.scratch(np.uint8, SKETCH_BITS // 8)  # of what the set has
        self._is_left_out = store.scratch(np.bool_)  # blank papers are nobody's neighbour
        self._new, self._moved = RowQueue(store), RowQueue(store)
        self._moves = 0  # since the set was built. Redis keeps the count over a restart
        self._built: int | None = None  # rows done, while a set is being built
        self._building = self._keys.index
        self._is_wanted, self._in_use = settings.vector_set, False
        self._was_dropped, self._pause = False, FIRST_PAUSE
        self._retry_at: float | None = None

    @property
    def busy(self) -> bool:
        return self._in_use and bool(self._new or self._moved or self._built is not None)

    def restart(self, same_space: bool) -> None:
        """For a Redis whose set may hold anything. One of this space is kept, and every paper
        must then be passed to `verify` or `note`.
        """
        index = self._keys.index
        self._in_use = self._is_wanted and not self._was_dropped and self._is_possible()
        self._retry_at = None
        for per_row in (self._sketches, self._is_left_out, self._new, self._moved):
            per_row.clear()
        if not (same_space and self._in_use):
            self._redis.send([("UNLINK", index)])
        exists, moves = self._redis.send([("EXISTS", index), ("GET", self._keys.index_moves)])
        if exists:
            self._building, self._built, self._moves = index, None, int(moves or 0)
        else:
            self._begin_building()

    def verify(self, papers: Papers) -> None:
        """Reads what a set that was kept holds of these papers, and queues those that differ."""
        if not self._in_use or self._built is not None:
            return
        attributes = self._attributes.of(papers)
        try:
            replies = self._redis.send(
                ("VEMB", self._keys.index, key, "RAW") for key in papers.keys
            )
        except RedisFailure as error:
            if not error.lacks_command:
                raise
            log.info("The vector set is built again, since it cannot be read. %s", error)
            return self._begin_building()
        held, is_member = papers.vectors.copy(), np.array([bool(r) for r in replies], np.bool_)
        for at in np.flatnonzero(is_member).tolist():
            if len(packed := replies[at][1]) != held[at].nbytes:
                return self._begin_building()
            held[at] = np.frombuffer(packed, VECTOR_TYPE)
        self._attributes.mend(self._keys.index, papers.keys, attributes, is_member)
        self._remember(papers.rows, held, is_left_out=~is_member)
        self._new.add(papers.rows[~is_member & ~papers.blank])
        return self.note(papers)

    def note(self, papers: Papers) -> None:
        """Queues those of the papers that are new, or far from where the set has them."""
        rows = papers.rows
        if self._in_use and papers.are_new:
            self._new.add(rows)
        elif self._in_use:
            self._grow()
            flips = np.bitwise_count(self._sketch(papers.vectors) ^ self._sketches.values[rows])
            has_moved = flips.sum(axis=1) > MOVED_BITS
            has_moved |= papers.blank != self._is_left_out.values[rows]
            is_added = True if self._built is None else rows < self._built
            self._moved.add(rows[has_moved & is_added & ~self._new.holds(rows)])

    def attribute_updates(self, papers: Papers) -> list[Command]:
        """A correction is written at once. Redis passes over a paper that is not in the set yet."""
        if not (self._in_use and papers.are_rewritten):
            return []
        pairs = zip(papers.keys, self._attributes.of(papers), strict=True)
        return [("VSETATTR", key, *pair) for pair in pairs for key in self._sets()]

    def removal(self, name: str) -> Iterator[Command]:
        return (("VREM", key, name) for key in self._sets() if self._in_use)

    def check(self, n_papers: int | None) -> None:
        """Starts a new set if this one has the wrong size. For when the hashes are complete."""
        if self._was_dropped:
            self._retry_at = self._retry_at or time.monotonic() + self._pause
            if time.monotonic() >= self._retry_at:
                self._was_dropped, self._pause = False, min(2 * self._pause, LONGEST_PAUSE)
                self.restart(same_space=False)
        elif self._in_use and not self.busy and n_papers is not None:
            self._pause, expected = FIRST_PAUSE, n_papers - self._count_left_out()
            [held] = self._redis.send([("VCARD", self._keys.index)])
            if held != expected:
                self._begin_building()

    def abandon_building(self) -> None:
        self._redis.send([("UNLINK", self._keys.next_index)])

    def drop_to_make_room(self) -> None:
        """Where Redis is full, the hashes come first."""
        if any(self._redis.send(("UNLINK", key) for key in self._sets())):
            log.warning("Redis is full, so %s is dropped until there is room.", self._keys.index)
            self._was_dropped, self._in_use = True, False

    def step(self) -> None:
        most_moves = max(self._source.n_papers / 2, FEWEST_MOVES_FOR_REBUILD)
        if self._new:
            self._redis.send(self._additions(self._new.take(ADDED_PER_STEP), self._sets()))
        elif self._built is not None:
            self._build(self._built)
        elif self._moves + len(self._moved) > most_moves:
            self._begin_building()
        else:
            self._moves += len(rows := self._moved.take(ADDED_PER_STEP))
            count = "SET", self._keys.index_moves, self._moves
            self._redis.send([*self._additions(rows, self._sets(), again=True), count])

    def _is_possible(self) -> bool:
        """Redis may be too old, or may not let this user run these commands."""
        key = self._keys.next_index
        trial: list[Command] = [
            ("VADD", key, "VALUES", 1, 1, ""),
            ("VREM", key, ""),
            ("VCARD", key),
        ]
        if self.has_attributes:
            trial += [("VSETATTR", key, "", ""), ("VGETATTR", key, "")]
        try:
            self._redis.send(trial)
        except RedisFailure as error:
            if not error.lacks_command:
                raise
            level = logging.WARNING if self.has_attributes else logging.INFO
            log.log(level, "No vector set is kept. %s", error)
            return False
        return True

    def _begin_building(self) -> None:
        index, beside = self._keys.index, self._keys.next_index
        exists, _ = self._redis.send([("EXISTS", index), ("UNLINK", beside)])
        self._building, self._built, self._moves = beside if exists else index, 0, 0
        self._moved.clear()

    def _build(self, start: int) -> None:
        self._built = min(start + ADDED_PER_STEP, self._source.n_rows)
        self._redis.send(self._additions(as_rows(np.arange(start, self._built)), [self._building]))
        if self._built == self._source.n_rows:
            if self._building != self._keys.index:
                self._redis.rename(self._building, self._keys.index)
            self._redis.send([("DEL", self._keys.index_moves)])
            self._building, self._built = self._keys.index, None

    def _additions(self, rows: Rows, keys: Iterable[str], again: bool = False) -> list[Command]:
        papers, commands = self._source.papers(rows), list[Command]()
        self._remember(papers.rows, papers.vectors, is_left_out=papers.blank)
        vectors = papers.vectors.astype(VECTOR_TYPE)
        columns = papers.keys, vectors, papers.blank, self._attributes.of(papers)
        for key in keys:
            for name, vector, is_blank, attributes in zip(*columns, strict=True):
                if again:  # Redis 8.8 does not pass an update in place on to its replicas
                    commands.append(("VREM", key, name))
                if not is_blank:  # NOQUANT, as bytes would reorder papers that lie close
                    addition = "VADD", key, "FP32", vector.tobytes(), name, "NOQUANT"
                    commands.append((*addition, "SETATTR", attributes) if attributes else addition)
        return commands

    def _remember(self, rows: Rows, vectors: Vectors, is_left_out: NDArray[np.bool_]) -> None:
        self._grow()
        self._sketches.values[rows] = self._sketch(vectors)
        self._is_left_out.values[rows] = is_left_out

    def _grow(self) -> None:
        self._sketches.grow(self._source.n_rows)
        self._is_left_out.grow(self._source.n_rows)

    def _count_left_out(self) -> int:
        """A row keeps its flag when its paper is deleted, so only papers count."""
        flags, count = self._is_left_out.values, 0
        for start in range(0, len(flags), ROWS_COUNTED):
            rows = as_rows(start + np.flatnonzero(flags[start : start + ROWS_COUNTED]))
            count += len(self._source.paper_rows(rows))
        return count

    def _sets(self) -> set[str]:
        return {self._keys.index, self._building}

    def _sketch(self, vectors: Vectors) -> NDArray[np.uint8]:
        """The share of two sketches' bits that differ is the vectors' angle over π."""
        return np.packbits(vectors @ self._planes > 0, axis=1)
