"""A thread that keeps the trainer's claim on its namespace, and says there how far behind it is."""

import logging
from itertools import chain
from threading import Event, Lock, Thread

from p2v_stream.errors import P2VError
from p2v_stream.streaming.connections.redis import Command, RedisConnection, RedisFailure
from p2v_stream.streaming.followers.link import VECTOR_SET
from p2v_stream.streaming.monitoring.health import Health, VectorSetHealth
from p2v_stream.streaming.sinks.redis.client import LEAST_INDEXED
from p2v_stream.streaming.trainer.ownership import Ownership

PAUSE_SECONDS, WAITING_SECONDS = 1, 0.05
MOST_INDEX_LAG = 5  # seconds, for a vector set that counts as complete
OWN_FIELDS = ("lag_", "index")  # how those of the snapshot begin

log = logging.getLogger(__name__)


class Namespace:
    def __init__(self, redis: RedisConnection, ownership: Ownership, health: Health) -> None:
        self._redis, self._ownership, self._health = redis, ownership, health
        self._closed, self._looking = Event(), Lock()
        self._lost: P2VError | None = None
        self._problem, self._n_suggestible = "", 0
        Thread(target=self._run, name="namespace", daemon=True).start()

    def check(self) -> None:
        """Raises if another trainer has taken it."""
        if self._lost:
            raise self._lost

    def look(self) -> None:
        with self._looking:
            try:
                if not self._closed.is_set() and self._ownership.allows_writing():
                    self._describe_lags()
                self._problem = ""
            except RedisFailure as error:
                if str(error) != self._problem:
                    log.warning("%s Training goes on, and Redis catches up once it can.", error)
                self._problem = str(error)
            except P2VError as error:
                self._lost = error
            self._health.redis_up = self._ownership.permit.redis and not self._problem

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        pause = 0.0
        while not (self._closed.wait(pause) or self._lost):
            self.look()
            is_waiting = not (self._ownership.permit.redis or self._problem)
            pause = WAITING_SECONDS if is_waiting else PAUSE_SECONDS

    def _describe_lags(self) -> None:
        """Here and not in the followers, so that it stays true of one that hangs."""
        key, lags = self._redis.keys.snapshot, self._health.sink_lags()
        wanted = {f"lag_{name}": int(lag) for name, lag in lags.items()}
        self._health.vector_set = self._vector_set(lags.get(VECTOR_SET))
        if found := self._health.vector_set:
            wanted |= {"indexed": found.members, "index_complete": int(found.is_complete)}
        [fields] = self._redis.send([("HGETALL", key)])
        held = {k.decode(): int(v) for k, v in fields.items() if k.decode().startswith(OWN_FIELDS)}
        if b"version" in fields and wanted and held != wanted:  # the follower begins a snapshot
            commands: list[Command] = [("HDEL", key, name) for name in held.keys() - wanted.keys()]
            self._redis.send([*commands, ("HSET", key, *chain(*wanted.items()))])

    def _vector_set(self, lag: float | None) -> VectorSetHealth | None:
        if lag is None:
            return None
        index, wanted = self._redis.keys.index, self._health.n_suggestible
        members = (
            self._redis.send([("EXISTS", index)])[0] and self._redis.send([("VCARD", index)])[0]
        )
        expected, self._n_suggestible = min(wanted, self._n_suggestible), wanted  # a look ago
        is_current = self._health.sinks[VECTOR_SET].is_whole and lag <= MOST_INDEX_LAG
        return VectorSetHealth(members, wanted, is_current and members >= LEAST_INDEXED * expected)
