"""What the sinks in Redis share: a position that each node keeps beside their data."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from p2v_stream.streaming.connections.redis import Command, RedisConnection, RedisFailure
from p2v_stream.streaming.sinks.sink import Permit, Sink, SinkFailure, SinkFull, SinkPosition


class MarkedSink(Sink):
    """Every write replaces the marks, so they show a node that was emptied or rolled back.

    A write begins with the position before it. If a connection was given up and its write lands
    late, that puts the position back, and all that came after is written again.
    """

    def __init__(self, redis: RedisConnection) -> None:
        self._redis, self._keys = redis, redis.keys
        self._marks: list[str] = []
        self._held: list[bytes | None] = []

    def is_allowed(self, permit: Permit) -> bool:
        return permit.redis

    def position(self, permit: Permit) -> SinkPosition | None:
        with self._failures():
            self._marks = self._marks or self._connect()
        epoch, *self._held = self._send(("GET", key) for key in [self._keys.epoch, *self._marks])
        if not 0 < int(epoch or 0) <= permit.epoch:
            raise SinkFailure("Redis was emptied, or another trainer has the namespace.")
        positions = [*filter(None, map(SinkPosition.parse, self._held))]
        is_known = len(positions) == len(self._marks)
        return min(positions, key=lambda one: one.serial) if is_known else None

    def close(self) -> None:
        self._marks = []

    def _connect(self) -> list[str]:
        """Returns the keys of its marks."""
        return self._redis.on_each_node(self._keys.mark(self.name))

    def _mark(self, position: SinkPosition, commands: Iterable[Command] = ()) -> None:
        """Sends the commands after it, in the same round trip."""
        text = position.model_dump_json(exclude_defaults=True).encode()
        reads = [("GET", key) for key in self._marks]
        replies = self._send([*reads, *(("SET", key, text) for key in self._marks), *commands])
        if replies[: len(self._marks)] != self._held:
            self._send(("DEL", key) for key in self._marks)
            raise SinkFailure("Redis has lost writes, or another trainer has made some.")
        self._held = [text] * len(self._marks)

    def _send(self, commands: Iterable[Command]) -> list[Any]:
        with self._failures():
            return self._redis.send(commands)

    def _drop_vector_set(self) -> bool:
        """Returns whether there was one."""
        keys = self._keys.index_mark, self._keys.index, self._keys.next_index
        return any(self._send(("UNLINK", key) for key in keys)[1:])

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """Where Redis is full, the hashes come before the vector set."""
        try:
            yield
        except RedisFailure as error:
            if not error.is_full:
                raise SinkFailure(str(error)) from None
            dropped = f" {self._keys.index} is dropped until there is room."
            raise SinkFull(f"{error}{dropped * self._drop_vector_set()}") from None
