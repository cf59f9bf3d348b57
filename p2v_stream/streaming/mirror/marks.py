"""Each write leaves a mark on every node, so one that is emptied or rolled back is noticed."""

import uuid
from collections.abc import Iterable

from p2v_stream.streaming.store import Command, RedisFailure, Store


class Marks:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._keys: list[str] = []
        self._last = b""

    def are_as_left(self) -> bool:
        return set(self._store.send(self._reading())) == {self._last}

    def reset(self) -> None:
        """This fails where Redis is full, or read-only."""
        self._keys = self._store.mark_for_each_node()
        self._store.send(self._renewal())

    def write(self, commands: Iterable[Command]) -> None:
        expected = self._last
        replies = self._store.send([*self._reading(), *commands, *self._renewal()])
        if set(replies[: len(self._keys)]) != {expected}:
            raise RedisFailure("Redis has lost writes, or another trainer has made some.")

    def _reading(self) -> list[Command]:
        return [("GET", key) for key in self._keys]

    def _renewal(self) -> list[Command]:
        self._last = uuid.uuid4().hex.encode()
        return [("SET", key, self._last) for key in self._keys]
