"""Keeps Redis equal to the library: new papers at once, and the rest in snapshots."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
from redis import RedisError

from p2v_stream.errors import P2VError
from p2v_stream.library.arrays import Growing, Rows, as_rows
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Changes
from p2v_stream.state.folder import State
from p2v_stream.streaming.store import VECTOR_TYPE, Command, Keys, connect, send

KEYS_PER_STEP = 256

log = logging.getLogger(__name__)


class Mirror:
    """While Redis is away nothing is sent. Everything is sent again once `check` finds it back."""

    def __init__(self, state: State) -> None:
        self._state, self._engine, self._ids = state, state.engine, state.engine.library.ids
        settings = state.engine.settings
        self._redis, self._keys = connect(settings), Keys(settings.namespace)
        self._fingerprints = Growing(np.uint64)  # of each row's vector as Redis has it
        self._mixers = np.random.default_rng(0).integers(0, 2**64, settings.dimension, np.uint64)
        self._version = 0
        self._written: bytes | None = None  # the version in the snapshot's key
        self._steps: Iterator[None] | None = None
        self._has_epoch = self._warned = self.connected = False

    @property
    def busy(self) -> bool:
        return self._steps is not None

    def check(self) -> None:
        """Sends everything again unless Redis holds the snapshot that was written last."""
        with self._outages():
            epoch, version = self._send(
                [("GET", self._keys.epoch), ("HGET", self._keys.snapshot, "version")]
            )
            self._keep_epoch(int(epoch or 0))
            if not self.connected or version != self._written:
                log.info("Publishing all %d papers to Redis", self._ids.n_papers)
                self._version, self._written = max(self._version, int(version or 0)), version
                self._fingerprints = Growing(np.uint64)
                self._steps, self.connected, self._warned = self._republish(), True, False

    def publish(self, changes: Changes) -> None:
        """New papers, deletions and aliases."""
        if self.connected:
            with self._outages():
                self._send([*self._vectors(changes.arrived), *self._names(changes.renamed)])

    def begin_snapshot(self) -> None:
        if self.connected and not self.busy:
            self._steps = self._snapshot()

    def step(self) -> None:
        """Sends a little of the snapshot, so that arrivals do not wait for the whole."""
        with self._outages():
            if self._steps and next(self._steps, StopIteration):
                self._steps = None

    def _snapshot(self) -> Iterator[None]:
        for start in range(0, len(self._ids), KEYS_PER_STEP):
            rows = as_rows(np.arange(start, min(start + KEYS_PER_STEP, len(self._ids))))
            self._send(self._vectors(self._ids.having(Status.PAPER, rows), unless_same=True))
            yield
        version = self._next_version()
        facts = {
            "version": version,
            "time": round(time.time(), 3),
            "dimension": self._engine.settings.dimension,
            "papers": self._ids.n_papers,
            "space": self._engine.space,
            "provisional": int(self._engine.provisional),
        }
        # Writing over an emptied Redis would hide from `check` that the vectors are gone.
        if self._send([("HGET", self._keys.snapshot, "version")]) == [self._written]:
            self._send([("HSET", self._keys.snapshot, *sum(facts.items(), ()))])
            self._written = str(version).encode()

    def _republish(self) -> Iterator[None]:
        held = (
            key.decode(errors="replace").removeprefix(prefix)
            for prefix in (self._keys.paper(""), self._keys.alias(""))
            for key in self._redis.scan_iter(f"{prefix}*", count=KEYS_PER_STEP)
        )
        aliases = (name for names in list(self._ids.aliases.values()) for name in names)
        for names in (aliases, held):
            while some := list(islice(names, KEYS_PER_STEP)):
                self._send(self._names(some))
                yield
        yield from self._snapshot()

    def _vectors(self, rows: Rows, unless_same: bool = False) -> Iterator[Command]:
        vectors = np.ascontiguousarray(self._engine.published(rows), VECTOR_TYPE)
        fingerprints = (vectors.view(np.uint32) @ self._mixers) | np.uint64(1)
        self._fingerprints.grow(len(self._ids))
        same = (fingerprints == self._fingerprints.values[rows]) & unless_same
        self._fingerprints.values[rows] = fingerprints
        tags = "version", self._next_version(), "space", self._engine.space
        for row, vector in zip(rows[~same].tolist(), vectors[~same], strict=True):
            yield "HSET", self._keys.paper(self._ids.names[row]), "vector", vector.tobytes(), *tags

    def _names(self, names: Iterable[str]) -> Iterator[Command]:
        """Leaves each id with the one key that it should have, or none."""
        for name in names:
            row = self._ids.find_paper(name)
            own = None if row is None else self._ids.names[row]
            if own in (None, name):
                yield "DEL", self._keys.alias(name)
            else:
                yield "SET", self._keys.alias(name), own
            if own != name:
                yield "DEL", self._keys.paper(name)

    def _next_version(self) -> int:
        """The time in milliseconds, so versions also rise across a crash."""
        self._version = max(self._version + 1, time.time_ns() // 1_000_000)
        return self._version

    def _keep_epoch(self, seen: int) -> None:
        if not self._has_epoch:
            self._state.epoch = max(self._state.epoch, seen) + 1
        if seen > self._state.epoch:
            raise Superseded(f"A newer trainer is writing the namespace {self._keys.namespace}.")
        if seen < self._state.epoch:
            self._send([("SET", self._keys.epoch, self._state.epoch)])
        self._has_epoch = True

    def _send(self, commands: Iterable[Command]) -> list[Any]:
        return send(self._redis, commands)

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except RedisError as error:
            if not self._warned:
                log.warning("Redis failed; training goes on, and all is sent later: %s", error)
            self._steps, self._warned, self.connected = None, True, False


class Superseded(P2VError):
    """Another trainer has taken a higher epoch."""
