"""Each write leaves a sentinel on every node, so one that is emptied or rolled back is noticed."""

import uuid
from collections.abc import Iterable

from p2v_stream.streaming.connections.redis import Command, RedisConnection, RedisFailure


class WriteSentinels:
    def __init__(self, redis: RedisConnection) -> None:
        self._redis = redis
        self._keys: list[str] = []
        self._last = b""

    def match(self) -> bool:
        """Whether every node has the value that was written last."""
        return set(self._redis.send(self._reading())) == {self._last}

    def reset(self) -> None:
        """This fails where Redis is full, or read-only."""
        self._keys = self._redis.sentinel_for_each_node()
        self._redis.send(self._renewal())

    def write(self, commands: Iterable[Command]) -> None:
        expected = self._last
        replies = self._redis.send([*self._reading(), *commands, *self._renewal()])
        if set(replies[: len(self._keys)]) != {expected}:
            raise RedisFailure("Redis has lost writes, or another trainer has made some.")

    def _reading(self) -> list[Command]:
        return [("GET", key) for key in self._keys]

    def _renewal(self) -> list[Command]:
        self._last = uuid.uuid4().hex.encode()
        return [("SET", key, self._last) for key in self._keys]
