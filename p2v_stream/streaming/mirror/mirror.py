"""Keeps Redis equal to the library: new papers at once, and the rest in snapshots."""

import logging
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.library.arrays import Rows, as_rows
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Changes
from p2v_stream.state.folder import State
from p2v_stream.streaming.forecasting import Forecasting
from p2v_stream.streaming.mirror.entries import Entries
from p2v_stream.streaming.mirror.marks import Marks
from p2v_stream.streaming.mirror.vector_set import VectorSet
from p2v_stream.streaming.pacing import Every
from p2v_stream.streaming.store import Command, RedisFailure, Store

KEYS_PER_STEP = 128
KEYS_SPOT_CHECKED = 16
FORECASTS_SECONDS = 0.25

log = logging.getLogger(__name__)


class Superseded(P2VError):
    """Another trainer has taken a higher epoch."""


class Mirror:
    """While Redis is away nothing is sent. Everything is sent again once `check` finds it back."""

    def __init__(self, state: State, forecasting: Forecasting) -> None:
        self._state, self._engine, self._library = state, state.engine, state.engine.library
        self._store, self._forecasting = Store(state.engine.settings), forecasting
        self._keys, self._vector_set = self._store.keys, VectorSet(self._store, state.engine)
        self._entries = self._new_entries()
        self._version, self._may_have_forecasts = 0, True
        self._snapshot_version: bytes | None = None  # as written last
        self._marks = Marks(self._store)
        self._unforecast: list[int] = []
        self._last_arrival, self._late_forecasts = 0.0, Every(FORECASTS_SECONDS)
        self._steps: Iterator[None] | None = None
        self._has_epoch = self._warned = self.is_whole = self.connected = False

    @property
    def busy(self) -> bool:
        return self._steps is not None

    @property
    def indexing(self) -> bool:
        return self.connected and self._vector_set.busy

    @property
    def healthy(self) -> bool:
        return self.connected and not self._warned

    @property
    def seconds_since_arrival(self) -> float:
        return time.monotonic() - self._last_arrival

    def check(self) -> None:
        """Sends everything again unless Redis holds what was written last."""
        keys, ids = self._keys, self._library.ids
        with self._outages():
            # A full Redis can evict some papers.
            rows = as_rows(random.sample(range(len(ids)), min(len(ids), KEYS_SPOT_CHECKED)))
            tried = ids.having(Status.PAPER, rows).tolist() if self.is_whole else []
            epoch, (version, space), *found = self._store.send(
                [("GET", keys.epoch), ("HMGET", keys.snapshot, "version", "space")]
                + [("EXISTS", keys.paper(ids.names[row])) for row in tried]
            )
            self._keep_epoch(int(epoch or 0))
            as_left = version == self._snapshot_version and self._marks.are_as_left()
            if not (self.connected and as_left and all(found)):
                self._version = max(self._version, int(version or 0))
                self._snapshot_version, self._may_have_forecasts = version, True
                self._vector_set.abandon_building()
                self._marks.reset()
                log.info("Publishing all %d papers to Redis", ids.n_papers)
                self._vector_set.restart(same_space=space == self._engine.space.encode())
                self._entries, self.is_whole = self._new_entries(), False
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
        if self.connected and is_news:
            with self._outages():
                self._marks.write(
                    chain(
                        entries.papers(arrived, self._next_version(), True, forecast=at_once),
                        entries.papers(corrected, self._next_version(), False, forecast=False),
                        entries.names(changes.renamed),
                        entries.unless_authors(changes.authors_gone),
                    )
                )

    def publish_forecasts(self) -> None:
        """Papers that come thick and fast get their vectors first, and their forecasts together."""
        if self._unforecast and self._late_forecasts.is_due():
            rows = self._library.ids.having(Status.PAPER, as_rows(self._unforecast))
            self._unforecast = []
            if self.connected and self._forecasting.ready:
                with self._outages():
                    self._marks.write(
                        self._entries.papers(rows, self._next_version(), are_new=False)
                    )

    def begin_snapshot(self) -> None:
        if self.connected and not self.busy:
            self._steps = self._snapshot()

    def step(self) -> bool:
        """Sends a little of the snapshot, so that arrivals do not wait. True once it is whole."""
        with self._outages():
            if self._steps and next(self._steps, StopIteration):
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
                self._marks.write(self._entries.without_forecasts(papers))
            self._marks.write(self._entries.papers(papers, self._next_version(), are_new=False))
            yield
        for rows in _in_steps(len(self._library.authors.keys)):
            self._marks.write(self._entries.authors(rows, self._next_version()))
            yield
        facts = {
            "version": (version := self._next_version()),
            "time": round(time.time(), 3),
            "dimension": self._engine.settings.dimension,
            "papers": ids.n_papers,
            "space": self._engine.space,
            "provisional": int(self._engine.provisional),
        }
        self._marks.write([])  # so that a snapshot is never announced in a Redis that has lost it
        self._marks.write([("HSET", self._keys.snapshot, *sum(facts.items(), ()))])
        self._snapshot_version = str(version).encode()

    def _republish(self) -> Iterator[None]:
        keys, held, entries = self._keys, self._store.names, self._entries
        ids = self._library.ids

        def strays(names: list[str]) -> Iterator[Command]:
            return entries.names(name for name in names if not ids.is_paper(name))

        aliases = chain.from_iterable(list(ids.aliases.values()))
        for names, mend in (
            (chain(aliases, held(keys.alias(""))), entries.names),
            (held(keys.paper("")), strays),
            (held(keys.author("")), entries.unless_authors),
        ):
            while some := list(islice(names, 4 * KEYS_PER_STEP)):
                self._marks.write(mend(some))
                yield
        yield from self._snapshot()

    def _new_entries(self) -> Entries:
        return Entries(self._keys, self._engine, self._forecasting, self._vector_set)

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
            self._store.send([("SET", self._keys.epoch, self._state.epoch)])
        self._has_epoch = True

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except RedisFailure as error:
            if not self._warned:
                log.warning("%s Training goes on, and all is sent once Redis is back.", error)
            self._steps, self._warned, self.connected = None, True, False
            if error.is_full:
                with suppress(RedisFailure):
                    self._vector_set.give_way()


def _in_steps(n_rows: int) -> Iterator[Rows]:
    for start in range(0, n_rows, KEYS_PER_STEP):
        yield as_rows(np.arange(start, min(start + KEYS_PER_STEP, n_rows)))
