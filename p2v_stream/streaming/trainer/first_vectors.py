"""Sends a new paper's vector straight to Redis. A follower writes it too, a moment later."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

import numpy as np

from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows
from p2v_stream.streaming.connections.redis import Command, RedisConnection, RedisFailure
from p2v_stream.streaming.sinks.redis.hashes import paper_writes

PATIENCE_SECONDS = 0.05
MOST_BATCHES = 100  # that wait for a slow Redis. Later ones are left to the follower


class FirstVectors:
    """The loop waits briefly for Redis, so a first vector lands before any later change is made.

    One that Redis is slow to take may still land after the follower has deleted or replaced it. So
    each write also leaves its ids and versions in a set, which the follower checks.
    """

    def __init__(self, redis: RedisConnection, model: Model, position: Callable[[], str]) -> None:
        self._redis, self._model, self._position = redis, model, position
        self._thread = ThreadPoolExecutor(1, "first-vectors")
        self._sending: Future[None] | None = None
        self.waiting: list[tuple[Rows, Callable[[], None]]] = []

    def add(self, rows: Rows, when_sent: Callable[[], None]) -> None:
        if len(self.waiting) < MOST_BATCHES:
            self.waiting.append((rows, when_sent))

    def send(self) -> None:
        """Unless an earlier write is still under way."""
        if not self.waiting or (self._sending and not self._sending.done()):
            return
        model, keys, (batches, calls) = (
            self._model,
            self._redis.keys,
            zip(*self.waiting, strict=True),
        )
        rows, self.waiting = np.unique(np.concatenate(batches)), []
        rows = rows[model.table.holds(rows)]
        commands = [*paper_writes(keys, model, rows), ("SET", keys.position, self._position())]
        pairs = zip(model.table.versions(rows).tolist(), rows.tolist(), strict=True)
        if members := [f"{version} {model.library.ids.names[row]}" for version, row in pairs]:
            commands.append(("SADD", keys.first_vectors, *members))
        self._sending = self._thread.submit(self._write, commands, calls)
        wait([self._sending], PATIENCE_SECONDS)

    def close(self) -> None:
        self._thread.shutdown()

    def _write(self, commands: list[Command], calls: tuple[Callable[[], None], ...]) -> None:
        with suppress(RedisFailure):  # the follower reports it, and catches up
            self._redis.send(commands)
            for call in calls:
                call()
