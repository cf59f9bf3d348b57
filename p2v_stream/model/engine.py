"""A library with its vectors. Embedded mode and the trainer service both drive this."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

import numpy as np

from p2v_stream.events.delta import Delta
from p2v_stream.library.changes import Changes
from p2v_stream.library.ids import Status
from p2v_stream.model.alignment import rotation
from p2v_stream.model.holding import TOKENS_LIKE_A_LINK, hold_all_but_new_fields, loosen
from p2v_stream.model.hyperparameters import propagates
from p2v_stream.model.model import FEWEST_SETTLED_PAPERS, Model
from p2v_stream.model.pretrained import fitting
from p2v_stream.model.propagation import KEPT, Propagation, link_texts
from p2v_stream.model.schedule import Schedule
from p2v_stream.model.shards.exchange import train_round
from p2v_stream.model.shards.rounds import needs_shards, train_in_rounds
from p2v_stream.model.sweep import Sweep
from p2v_stream.model.untrained import Untrained
from p2v_stream.model.workers import ShardWorkers, ThisProcess, Workers
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.storage.store import Store

PAIRS_LIKE_A_STEP = 20_000  # of propagation, in the time that they take
ROWS_RECENTRED_AT_ONCE = 150_000
ROWS_SWEPT = 4096  # at a time, and at least


class Engine(Model):
    """One thread at a time may use an engine. It starts its own threads to train."""

    MOST_CHURN = 0.03

    _size_at_start: int
    _centred_at: int
    _held_at: int
    _recentring: Iterator[None] | None
    _start: tuple[Propagation, Iterator[object], int] | None

    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        super().__init__(settings, store)
        self._threads = ThreadPoolExecutor(settings.threads, "train")
        self._random = random.Random(f"{settings.seed} {self.pairs_trained.total()}")
        self._start_if_doubled()
        if self._is_hold_due:
            self.hold()

    @property
    def pairs_owed(self) -> int:
        return self.schedule.backlog

    def load(self, deltas: Iterable[Delta]) -> None:
        """Changes the library, and places nothing. `start` or `restart` must follow."""
        self.placement.postpone(changes := self._change(deltas))
        self.table.withdraw(changes)

    def start(self, kept: float = KEPT) -> None:
        """Schedules a fresh start and a whole offline run for every free vector, in the same space.

        `kept` is the weight of a row's old direction, beside 1 for its new one.
        """
        self.samplers.rebuild()
        self.sweep.add_rounds(1)
        self.sweep.touch(as_rows([]), self.library.dates.span()[1])  # a load moves the present
        self._recentring = None
        self._is_hold_due = self._has_started = True
        self.schedule = Schedule(replay=max(self.samplers.params.full, 1), offline=True)
        if propagates(self.settings):
            propagation, here = Propagation(self, self._space, kept), ThisProcess(self)
            steps = chain(fitting.fit(self), link_texts(self, here), propagation.steps(here))
            self._start = propagation, steps, self._size
            self._size_at_start = 0  # so a checkpoint from before its end starts again

    def restart(self, settings: Settings) -> None:
        """Forgets every vector, and starts in a new space."""
        self.settings = settings
        self.store.drop("model.")
        self._open_space()
        self.start()

    @property
    def starting(self) -> bool:
        """Whether a propagation comes before any more pairs."""
        return self._start is not None

    def train(self, limit: int) -> int:
        """Trains one slice of the backlog, of at most `limit` pairs. Returns its size."""
        self.store.spill()
        if self._start:
            self._propagate(limit // PAIRS_LIKE_A_STEP + 1, *self._start[1:])
            return 0
        step = self.schedule.take(limit, self.samplers.params)
        roots, data = step.roots or self.samplers.replay, self.samplers.data
        self.pairs_trained += data.train(roots, step.pairs, step.rate, self._random, self._threads)
        self._pairs_in_space += step.pairs
        self.sweep.note_training(step.pairs / max(self.samplers.params.full, 1))
        if self._pairs_in_space - self._centred_at > 0.01 * self.samplers.params.full:
            is_large = len(self.library.ids) > ROWS_RECENTRED_AT_ONCE
            self._recentre_some(limit // PAIRS_LIKE_A_STEP + 1) if is_large else self._recentre()
        if self._is_hold_due:
            self.hold()
        return step.pairs

    def hold(self) -> None:
        """Without a backlog, papers now stay where they are until a change touches them."""
        table, is_small = self.papers.v, self.library.ids.n_papers < FEWEST_SETTLED_PAPERS
        if (
            is_small
            or self.schedule.backlog
            or not (self._size_at_start and propagates(self.settings))
        ):
            return
        n_arrivals = len(self.library.arrivals.values)
        if self._has_started or not len(table.held):
            table.hold()
        elif self._is_hold_due or n_arrivals - self._held_at >= FEWEST_SETTLED_PAPERS:
            hold_all_but_new_fields(self)
        else:  # among so few papers, a new field would not show
            return
        self._held_at, self._is_hold_due, self._has_started = n_arrivals, False, False

    def publish_some(self, limit: int) -> None:
        """Looks at so many rows of those that the sweep has released."""
        ids = self.library.ids
        self._publish(ids.having(Status.PAPER, self.sweep.take(limit, len(ids))))
        self.store.spill()

    def publish(self) -> None:
        """Does all of the pending sweep. In a small library that is every row."""
        self.sweep.add_rounds(ROWS_SWEPT / max(len(self.library.ids), 1))
        self.sweep.release()
        while self.sweep.is_released:
            self.publish_some(ROWS_SWEPT)

    @property
    def is_better_in_shards(self) -> bool:
        """Whether the backlog is better trained by `train_in_shards`."""
        is_replay = not self._start and self.schedule.only_replay
        return is_replay and needs_shards(self.samplers, self.schedule.backlog)

    def train_in_shards(self, limit: int) -> Iterator[int]:
        """Trains the whole backlog, in steps of about `limit` pairs, and gives each shard's pairs.

        Call it only if `is_better_in_shards`, and change nothing until the last shard is done.
        """
        seed = self._random.getrandbits(63)
        self.expect_writes()
        return self._in_bulk(train_in_rounds(self.samplers, self.schedule, limit, seed))

    def propagate_on(self, workers: Workers) -> None:
        """Ends the start that is under way. Its texts must have been linked."""
        if self._start:
            propagation, _, size = self._start
            for _ in propagation.steps(workers):
                self.store.spill()
            self._end_start(size)

    def train_round_on(self, workers: ShardWorkers, n_shards: int, limit: int) -> Iterator[int]:
        """As `train_in_shards`, but for one round, whose shards train side by side."""
        return self._in_bulk(train_round(self, self.schedule, workers, n_shards, limit))

    def align(self, onto: Model) -> None:
        """Rotates every vector, so that the published ones lie nearest to that model's."""
        matrix = rotation(self, onto)
        for embedding in (self.papers, self.words):
            embedding.rotate(matrix)
        self.placement.encoder_view.rotate(matrix)
        self._recentre()
        self.hold()
        self.sweep.add_rounds(1)
        self.publish()

    def _in_bulk(self, shards: Iterator[Counter[str]]) -> Iterator[int]:
        backlog = self.schedule.backlog
        for pairs in shards:
            self.store.spill()
            self.pairs_trained += pairs
            yield pairs.total()
        self._pairs_in_space += backlog - self.schedule.backlog
        self.sweep.add_rounds(1)
        self._recentre()
        self.hold()

    @property
    def _size(self) -> int:
        library = self.library
        terms = library.corpus.tokens.total + library.authors.of_paper.total
        return TOKENS_LIKE_A_LINK * len(library.graph.live) + terms

    def _start_if_doubled(self) -> None:
        """So the starts of a growing library cost, in all, twice what its last one does."""
        has_doubled = self._size > 2 * self._size_at_start
        has_doubled |= self.placement.encoder_view.is_outgrown(self.library.ids.n_papers)
        if propagates(self.settings) and not self._start and has_doubled:
            self.start()

    def _propagate(self, n_steps: int, steps: Iterator[object], size: int) -> None:
        if sum(1 for _ in islice(steps, n_steps)) < n_steps:
            self._end_start(size)

    def _end_start(self, size: int) -> None:
        self._start, self._size_at_start = None, size
        self.sweep.add_rounds(1)
        self._recentre()
        self.samplers.measure()
        self.schedule = Schedule(replay=max(self.samplers.params.full, 1), offline=True)
        if not len(self.papers.v.held):
            self._space.own_share = self.samplers.params.own_share
        fitting.align(self)
        self._start_if_doubled()

    def _recentre(self) -> None:
        self._recentring = None
        self._recentre_some(None)

    def _recentre_some(self, n_steps: int | None) -> None:
        """It reads every row, which arrivals in a large library must not wait for."""
        self._recentring = self._recentring or self._space.measure(self.library.ids, self.papers.v)
        if sum(1 for _ in islice(self._recentring, n_steps)) != n_steps:
            self._recentring, self._centred_at = None, self._pairs_in_space

    def _change(self, deltas: Iterable[Delta]) -> Changes:
        changes = super()._change(deltas)
        if len(held := self.papers.v.held):
            loosen(held, self.library, changes)
        return changes

    def _schedule_training(self, changes: Changes, placed: Rows) -> None:
        samplers = self.samplers
        if self.schedule.only_replay:
            self._untrained.clear()
        self._untrained.note(changes)
        roots = samplers.roots_of(changes.rows, changes.links, changes.tokens, changes.sentences)
        grown = self.schedule.grown
        self.schedule.charge(roots, samplers.share_of(changes), samplers.params)
        self._is_hold_due |= self.schedule.grown < grown  # after the replay that was saved up
        by_text = self.placement.text_links.links.references.items(placed)
        self.sweep.touch(np.concatenate([changes.rows, by_text]), self.library.dates.span()[1])
        if self._start:
            self._start[0].leave_out(np.concatenate([placed, changes.reused_rows]))
        self._start_if_doubled()

    def _open_space(self) -> None:
        super()._open_space()
        self.sweep = Sweep(self.store, self.library.dates.span()[1])
        self.sweep.add_rounds(self.table.n_papers < self.library.ids.n_papers)
        saved = self.store.facts("model.schedule", self._facts)
        grown, offline = saved.get("grown", 0), saved.get("offline", False)
        self.schedule, self._start = Schedule(self._pairs_owed, grown, offline), None
        self._untrained, self._recentring = Untrained(self.library), None
        self._is_hold_due = bool(saved.get("is_hold_due", True))
        self._has_started = bool(saved.get("has_started"))  # since the last hold
        self._held_at = saved.get("held_at", 0)  # the library's arrivals by then
        if pairs := saved.get("owed_on_changes"):
            self.schedule.direct(pairs, self._untrained.roots(self.samplers))
        self._centred_at = saved.get("centred_at", self._pairs_in_space)
        # What format 1 trained was never started by propagation, and keeps its vectors.
        self._size_at_start = saved.get("size_at_start", self._size * bool(self._pairs_in_space))

    def _facts(self) -> dict[str, float]:
        return {
            "grown": self.schedule.grown,
            "offline": self.schedule.offline,
            "owed_on_changes": self.schedule.backlog_on_changes,
            "is_hold_due": self._is_hold_due,
            "held_at": self._held_at,
            "has_started": self._has_started,
            "centred_at": self._centred_at,
            "size_at_start": self._size_at_start,
        }
