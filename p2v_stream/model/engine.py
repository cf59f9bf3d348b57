"""A library with its vectors. Embedded mode and the trainer service both drive this."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from p2v_stream.events.delta import Delta
from p2v_stream.library.files import Files, json_file, read_json
from p2v_stream.library.library import Changes, Library
from p2v_stream.model.hyperparameters import propagates
from p2v_stream.model.kernel._kernel import Kernel
from p2v_stream.model.model import Model
from p2v_stream.model.placement import Placement
from p2v_stream.model.propagation import Propagation
from p2v_stream.model.sampling import Objective
from p2v_stream.model.schedule import Schedule
from p2v_stream.model.space import Space
from p2v_stream.model.tables import Embedding
from p2v_stream.settings import Settings

PAIRS_PER_THREAD = 20_000  # fewer are not worth a thread's waking
PAIRS_LIKE_A_STEP = 20_000  # of propagation, in the time that they take
TOKENS_LIKE_A_LINK = 10


class Engine(Model):
    """One thread at a time may use an engine. It starts its own threads to train."""

    _pairs_in_space: int
    _size_at_start: int
    _start: tuple[Propagation, Iterator[None], int] | None

    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        """An empty engine, or the one in a checkpoint's folder."""
        self.settings = settings
        self.library = Library(settings.min_count)
        self.pairs_trained: Counter[str] = Counter()
        self._threads = ThreadPoolExecutor(settings.threads, "train")
        self._new_space()
        if folder:
            self._restore(folder)
        self._random = random.Random(f"{settings.seed} {self.pairs_trained.total()}")
        self.rebuild_samplers()
        self._start_if_doubled()

    def apply(self, deltas: Iterable[Delta]) -> Changes:
        """Changes the library, places each new or corrected paper, and notes the training owed."""
        changes = self._change(deltas)
        self.samplers.update(changes)
        if self.samplers.stale:
            self.rebuild_samplers()
        placed = self.placement.place(changes, self.samplers)
        self.schedule.charge(
            self.samplers.roots_of(changes), self.samplers.share_of(changes), self.samplers.params
        )
        if self._start:
            self._start[0].leave_out(np.concatenate([placed, changes.reused_rows]))
        self._start_if_doubled()
        return changes

    def load(self, deltas: Iterable[Delta]) -> None:
        """Changes the library, and places nothing. `start` or `restart` must follow."""
        self.placement.postpone(self._change(deltas))

    def start(self) -> None:
        """Owes every vector a fresh start and a whole offline run, in the same space."""
        self.rebuild_samplers()
        self.schedule = Schedule(replay=max(self.samplers.params.full, 1), offline=True)
        if propagates(self.settings):
            propagation = Propagation(self.library, self.settings.dimension)
            self._start = propagation, self.placement.propagate(propagation), self._size

    def restart(self, settings: Settings) -> None:
        """Forgets every vector, and starts in a new space."""
        self.settings = settings
        self._new_space()
        self._grow()
        self.start()

    @property
    def starting(self) -> bool:
        """Whether a propagation comes before any more pairs."""
        return self._start is not None

    def train(self, limit: int) -> int:
        """Pays one slice of what is owed, of at most `limit` pairs. Returns its size."""
        if self._start:
            self._propagate(limit // PAIRS_LIKE_A_STEP + 1, *self._start)
            return 0
        step = self.schedule.take(limit, self.samplers.params)
        n_threads = min(step.pairs // PAIRS_PER_THREAD + 1, self.settings.threads)

        def teach(thread: int, seed: int) -> Counter[str]:
            objectives = self.samplers.objectives(step.roots or self.samplers.replay)
            # Threads start on different objectives, so they seldom want the same rows.
            turn = thread % max(len(objectives), 1)
            return Counter(
                {
                    objective.name: _train(objective, step.pairs / n_threads, step.rate, seed + i)
                    for i, objective in enumerate(objectives[turn:] + objectives[:turn])
                }
            )

        seeds = [self._random.getrandbits(63) for _ in range(n_threads)]
        others = [self._threads.submit(teach, i, seeds[i]) for i in range(1, n_threads)]
        self.pairs_trained += sum((other.result() for other in others), teach(0, seeds[0]))
        self._pairs_in_space += step.pairs
        if self._pairs_in_space - self._centred_at > 0.01 * self.samplers.params.full:
            self._recentre()
        return step.pairs

    @property
    def _size(self) -> int:
        library = self.library
        terms = library.corpus.tokens.total + library.authors.of_paper.total
        return TOKENS_LIKE_A_LINK * len(library.graph.live) + terms

    def _start_if_doubled(self) -> None:
        """So the starts of a growing library cost, in all, twice what its last one does."""
        if propagates(self.settings) and not self._start and self._size > 2 * self._size_at_start:
            self.start()

    def _propagate(
        self, n_steps: int, propagation: Propagation, steps: Iterator[None], size: int
    ) -> None:
        if any(next(steps, True) for _ in range(n_steps)):
            propagation.install(self.papers, self.words, self._space)
            self._start, self._size_at_start = None, size
            self._recentre()
            self._start_if_doubled()

    def _recentre(self) -> None:
        self._space.measure(self.library.ids, self.papers.v)
        self._centred_at = self._pairs_in_space

    def _change(self, deltas: Iterable[Delta]) -> Changes:
        changes = self.library.apply(deltas)
        self._grow()
        self.papers.renew(changes.reused_rows, self.library.ids.names, self._space.centre)
        self.words.renew(changes.reused_words, self.library.corpus.words)
        return changes

    def _grow(self) -> None:
        self.papers.grow(self.library.ids.names, self._space.centre)
        self.placement.grow()
        self.words.grow(self.library.corpus.words)

    def _new_space(self) -> None:
        dimension, seed = self.settings.dimension, self.settings.seed
        self._space = Space(dimension)
        self.papers = Embedding("paper", dimension, seed)
        self.words = Embedding("word", dimension, seed)
        self.placement = Placement(self.library, self.papers.v, self._space, self.settings)
        self.schedule, self._start = Schedule(), None
        self._pairs_in_space = self._centred_at = self._size_at_start = 0

    def snapshot(self) -> Files:
        facts = self._space.facts() | {
            "size_at_start": self._size_at_start,
            "pairs_trained": dict(self.pairs_trained),
            "pairs_in_space": self._pairs_in_space,
            "owed": self.schedule.owed,
            "grown": self.schedule.grown,
        }
        tables = self.papers.snapshot() | self.words.snapshot()
        tables |= self.placement.text_links.snapshot()
        return self.library.snapshot() | tables | {"model.json": json_file(facts)}

    def _restore(self, folder: Path) -> None:
        facts = read_json(folder / "model.json")
        self.library.restore(folder)
        self.papers.restore(folder, len(self.library.ids))
        self.words.restore(folder, len(self.library.corpus.words))
        self.placement.text_links.restore(folder, len(self.library.ids))
        self._space.restore(facts, self.library.ids, self.papers.v)
        self._size_at_start = facts.get("size_at_start", self._size)  # format 1 keeps its vectors
        self.pairs_trained.update(facts["pairs_trained"])
        self._pairs_in_space = self._centred_at = facts["pairs_in_space"]
        self.schedule = Schedule(facts["owed"], facts["grown"])


def _train(objective: Objective, pairs: float, rate: float, seed: int) -> int:
    kernel = Kernel(objective.inputs, objective.outputs)
    return kernel.train(
        objective.sampler,
        objective.roots,
        objective.noise,
        round(pairs * objective.share),
        rate,
        seed,
    )
