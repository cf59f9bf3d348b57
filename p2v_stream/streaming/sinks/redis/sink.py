"""Keeps Redis equal to the library: new papers at once, and the rest in snapshots."""

import logging
import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.library.library import Changes
from p2v_stream.state.folder import State
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.streaming.connections.redis import Command, RedisConnection, RedisFailure
from p2v_stream.streaming.pacing import Every
from p2v_stream.streaming.sinks.redis.commands import Commands
from p2v_stream.streaming.sinks.redis.orphans import corrections
from p2v_stream.streaming.sinks.redis.sentinels import WriteSentinels
from p2v_stream.streaming.sinks.redis.vector_set import VectorSet
from p2v_stream.streaming.trainer.forecasting import Forecasting

KEYS_PER_STEP = 128
KEYS_SPOT_CHECKED = 16
FORECASTS_SECONDS = 0.25

log = logging.getLogger(__name__)


class RedisSink:
    """While Redis is away nothing is sent, and while it is full only deletions are. Everything is
    sent again once `check` finds that it takes writes.
    """

    def __init__(self, state: State, forecasting: Forecasting) -> None:
        self._state, self._engine, self._library = state, state.engine, state.engine.library
        self._redis, self._forecasting = RedisConnection(state.engine.settings), forecasting
        self._keys, self._vector_set = self._redis.keys, VectorSet(self._redis, state.engine)
        self._entries = self._new_entries()
        self._version, self._may_have_forecasts = 0, True
        self._snapshot_version: bytes | None = None  # as written last
        self._sentinels = WriteSentinels(self._redis)
        self._unforecast: list[int] = []
        self._last_arrival, self._late_forecasts = 0.0, Every(FORECASTS_SECONDS)
        self._steps: Iterator[None] | None = None
        self._removals: Iterator[Iterator[Command]] | None = None  # of orphans, from a full Redis
        self._may_write = self._is_full = self._warned = self.is_whole = self.connected = False

    @property
    def busy(self) -> bool:
        return self._steps is not None or self._removals is not None

    @property
    def indexing(self) -> bool:
        return self.connected and self._vector_set.busy

    @property
    def healthy(self) -> bool:
        return self.connected and not self._warned

    @property
    def waiting(self) -> bool:
        """For leave to write, and not for Redis."""
        return not (self._may_write or self._warned)

    @property
    def seconds_since_arrival(self) -> float:
        return time.monotonic() - self._last_arrival

    def check(self, may_write: Callable[[], bool] = lambda: True) -> None:
        """Sends everything again unless Redis holds what was written last."""
        keys, ids = self._keys, self._library.ids
        self._may_write = False
        with self._outages():
            self._may_write = may_write()
            if not self._may_write:
                self._warned = False
                return self._disconnect()
            # A full Redis can evict some papers.
            rows = as_rows(random.sample(range(len(ids)), min(len(ids), KEYS_SPOT_CHECKED)))
            tried = ids.having(Status.PAPER, rows).tolist() if self.is_whole else []
            (version, space), *found = self._redis.send(
                [("HMGET", keys.snapshot, "version", "space")]
                + [("EXISTS", keys.paper(ids.names[row])) for row in tried]
            )
            as_left = version == self._snapshot_version and self._sentinels.are_as_left()
            if not (self.connected and as_left and all(found)):
                self._version = max(self._version, int(version or 0))
                self._snapshot_version, self._may_have_forecasts = version, True
                self._vector_set.abandon_building()
                self._sentinels.reset()
                log.info("Publishing all %d papers to Redis", ids.n_papers)
                self._vector_set.restart(same_space=space == self._engine.space.encode())
                self._entries, self.is_whole = self._new_entries(), False
                self._disconnect()
                self._steps, self.connected = self._republish(), True
            elif self.is_whole:
                self._vector_set.check()

    def publish(self, changes: Changes) -> None:
        """New and corrected papers, deletions and aliases."""
        entries, arrived, corrected = self._entries, changes.arrived, changes.corrected
        alone, self._last_arrival = self.seconds_since_arrival > FORECASTS_SECONDS, time.monotonic()
        at_once = alone or len(arrived) >= KEYS_PER_STEP
        if self.connected and not at_once:
            self._unforecast += arrived.tolist()
        is_news = len(arrived) or len(corrected) or changes.renamed or changes.authors_gone
        gone = chain(entries.names(changes.renamed), entries.unless_authors(changes.authors_gone))
        if self._is_full and is_news:
            with self._outages():
                self._remove(gone)
        elif self.connected and is_news:
            with self._outages():
                self._write(
                    chain(
                        entries.papers(arrived, self._next_version(), True, forecast=at_once),
                        entries.papers(corrected, self._next_version(), False, forecast=False),
                        gone,
                    )
                )

    def publish_forecasts(self) -> None:
        """Papers that come thick and fast get their vectors first, and their forecasts together."""
        if self._unforecast and self._late_forecasts.is_due():
            rows = self._library.ids.having(Status.PAPER, as_rows(self._unforecast))
            self._unforecast = []
            if self.connected and self._forecasting.ready:
                with self._outages():
                    self._sentinels.write(
                        self._entries.papers(rows, self._next_version(), are_new=False)
                    )

    def begin_snapshot(self) -> None:
        if self.connected and not self.busy:
            self._steps = self._snapshot()

    def step(self) -> bool:
        """Sends a little of the snapshot, so that arrivals do not wait. True once it is whole."""
        with self._outages():
            if self._removals:
                if commands := next(self._removals, None):
                    self._remove(commands)
                else:
                    self._removals = None
            elif self._steps and next(self._steps, StopIteration):
                self._steps, self._warned, self.is_whole = None, False, True
                return True
        return False

    def index(self) -> None:
        """Brings the vector set a little closer to the hashes."""
        with self._outages():
            self._vector_set.step()

    def _snapshot(self) -> Iterator[None]:
        ids = self._library.ids
        withdrawing = self._forecasting.refused and self._may_have_forecasts
        self._may_have_forecasts = not self._forecasting.refused
        for rows in _in_steps(len(ids)):
            papers = ids.having(Status.PAPER, rows)
            if withdrawing:
                self._sentinels.write(self._entries.without_forecasts(papers))
            self._sentinels.write(self._entries.papers(papers, self._next_version(), are_new=False))
            yield
        for rows in _in_steps(len(self._library.authors.keys)):
            self._sentinels.write(self._entries.authors(rows, self._next_version()))
            yield
        facts = {
            "version": (version := self._next_version()),
            "time": round(time.time(), 3),
            "dimension": self._engine.settings.dimension,
            "papers": ids.n_papers,
            "space": self._engine.space,
            "provisional": int(self._engine.provisional),
        }
        self._write([])  # so that a snapshot is never announced in a Redis that has lost it
        self._sentinels.write([("HSET", self._keys.snapshot, *sum(facts.items(), ()))])
        self._snapshot_version = str(version).encode()

    def _republish(self) -> Iterator[None]:
        for commands in corrections(self._redis, self._entries, self._library.ids):
            self._write(commands)
            yield
        yield from self._snapshot()

    def _write(self, commands: Iterable[Command]) -> None:
        position = self._state.position
        reached = "SET", self._keys.position, f"{position.topic_id} {position.next_offset}"
        self._sentinels.write(chain(commands, [reached]))

    def _remove(self, commands: Iterable[Command]) -> None:
        """All that a full Redis allows."""
        self._redis.send(command for command in commands if command[0] == "DEL")

    def _new_entries(self) -> Commands:
        return Commands(self._keys, self._engine, self._forecasting, self._vector_set)

    def _next_version(self) -> int:
        """The time in milliseconds, so versions also rise across a crash."""
        self._version = max(self._version + 1, time.time_ns() // 1_000_000)
        return self._version

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except RedisFailure as error:
            if not self._warned:
                log.warning("%s Training goes on, and all is sent once Redis is back.", error)
            self._warned = True
            if not (error.is_full and self._may_write):
                self._disconnect()
            elif not self._is_full:
                self._disconnect()
                with suppress(RedisFailure):
                    self._vector_set.give_way()
                    self._removals = corrections(self._redis, self._entries, self._library.ids)
                    self._is_full = True

    def _disconnect(self) -> None:
        self._steps = self._removals = None
        self.connected = self._is_full = False


def _in_steps(n_rows: int) -> Iterator[Rows]:
    for start in range(0, n_rows, KEYS_PER_STEP):
        yield as_rows(np.arange(start, min(start + KEYS_PER_STEP, n_rows)))
