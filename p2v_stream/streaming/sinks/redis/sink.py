"""Redis as a sink: a hash for each paper and author, a string for each alias, and a vector set."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from p2v_stream.storage.arrays import Mask
from p2v_stream.streaming.connections.redis import Command, RedisConnection, RedisFailure
from p2v_stream.streaming.sinks.redis.layout import Layout
from p2v_stream.streaming.sinks.redis.sentinels import WriteSentinels
from p2v_stream.streaming.sinks.redis.vector_set import VectorSet
from p2v_stream.streaming.sinks.sink import (
    Kind,
    Papers,
    Records,
    Sink,
    SinkFailure,
    SinkFull,
    Summary,
)


class RedisSink(Sink):
    """A commit is one round trip. A full Redis loses its vector set, and still takes deletions.

    `may_write` and `position` come from the namespace's `Ownership`.
    """

    name = "Redis"

    def __init__(
        self,
        redis: RedisConnection,
        space: str,
        vector_set: VectorSet,
        may_write: Callable[[], bool],
        position: Callable[[], str],
    ) -> None:
        self._redis, self._keys, self._space = redis, redis.keys, space
        self._layout, self._sentinels = Layout(redis.keys, space), WriteSentinels(redis)
        self._vector_set, self._may_write, self._position = vector_set, may_write, position
        self.holds_fields = vector_set.has_attributes
        self._pending: list[Command] = []
        self._version = 0
        self._snapshot_version: bytes | None = None  # as written last
        self._is_full = self._is_complete = False

    def upsert(self, records: Records) -> None:
        self._pending += self._layout.writes(records, self._next_version())
        if isinstance(records, Papers):
            self._vector_set.note(records)
            self._pending += self._vector_set.attribute_updates(records)

    def delete(self, kind: Kind, keys: Iterable[str]) -> None:
        for name in keys:
            self._pending.append(("DEL", self._layout.key(kind, name)))
            if kind == "paper" and not self._is_full:
                self._pending += self._vector_set.removal(name)

    def commit(self, summary: Summary | None = None) -> None:
        commands, self._pending = self._pending, []
        with self._failures():
            if self._is_full:  # it would refuse the sentinels
                self._redis.send(commands)
            elif commands or summary:
                self._sentinels.write([*commands, ("SET", self._keys.position, self._position())])
                if summary:  # apart, so that it is never announced in a Redis that has lost writes
                    self._announce(summary)

    def is_intact(self, papers: list[str], n_papers: int | None) -> bool:
        with self._failures():
            version, *found = self._redis.send(
                [("HGET", self._keys.snapshot, "version")]
                + [("EXISTS", self._keys.paper(name)) for name in papers]  # a full Redis can evict
            )
            if not (version == self._snapshot_version and all(found) and self._sentinels.match()):
                return False
            if self._is_complete:
                self._vector_set.check(n_papers)
            return True

    def reset(self) -> None:
        self._pending, self._is_complete = [], False
        with self._failures():
            [(version, space)] = self._redis.send(
                [("HMGET", self._keys.snapshot, "version", "space")]
            )
            self._version, self._snapshot_version = max(self._version, int(version or 0)), version
            self._vector_set.abandon_building()
            self._sentinels.reset()
            self._is_full = False
            self._vector_set.restart(same_space=space == self._space.encode())

    def keys(self, kind: Kind) -> Iterator[str]:
        with self._failures():
            yield from self._redis.names(self._layout.key(kind, ""))

    def differs(self, records: Records) -> Mask:
        with self._failures():
            if isinstance(records, Papers) and not self._is_complete:
                self._vector_set.verify(records)
            return self._layout.differs(records, self._redis.send(self._layout.reads(records)))

    def may_write(self) -> bool:
        try:
            return self._may_write()
        except RedisFailure as error:  # also if it is full, since only its owner may delete keys
            raise SinkFailure(str(error)) from None

    @property
    def needs_maintenance(self) -> bool:
        return self._vector_set.busy

    def maintain(self) -> None:
        with self._failures():
            self._vector_set.step()

    def _announce(self, summary: Summary) -> None:
        fields = {
            "version": (version := self._next_version()),
            "time": round(time.time(), 3),
            "dimension": summary.dimension,
            "papers": summary.papers,
            "space": summary.space,
            "provisional": int(summary.provisional),
        }
        self._sentinels.write([("HSET", self._keys.snapshot, *chain(*fields.items()))])
        self._snapshot_version, self._is_complete = str(version).encode(), True

    def _next_version(self) -> int:
        """The time in milliseconds, so versions also rise across a crash."""
        self._version = max(self._version + 1, time.time_ns() // 1_000_000)
        return self._version

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except RedisFailure as error:
            self._pending, was_full, self._is_full = [], self._is_full, False
            if not error.is_full:
                raise SinkFailure(str(error)) from None
            try:
                if not was_full:
                    self._vector_set.drop_to_make_room()
            except RedisFailure as another:
                raise SinkFailure(str(another)) from None
            self._is_full = True
            raise SinkFull(str(error)) from None
