"""A library with its vectors. Embedded mode and the trainer service both drive this."""

import random
import uuid
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from p2v_stream.events.delta import Delta
from p2v_stream.library.arrays import Rows, Vectors, as_rows, unit
from p2v_stream.library.files import Files, json_file, read_json
from p2v_stream.library.graph import Links
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Changes, Library
from p2v_stream.model._neighbours import neighbours_mean
from p2v_stream.model.arrivals import Arrivals
from p2v_stream.model.inference import Drafts, infer
from p2v_stream.model.kernel._kernel import Kernel
from p2v_stream.model.mix import Mix, Strand
from p2v_stream.model.schedule import Schedule
from p2v_stream.model.tables import Embedding, finite
from p2v_stream.settings import Settings

NEIGHBOURS_SHARE = 0.6  # of a published vector
PAIRS_PER_THREAD = 20_000  # fewer are not worth a thread's waking
FEWEST_SETTLED_PAPERS = 100
ROWS_SUMMED = 1 << 16  # a longer sum in float32 would round its last rows away


class Engine:
    """One thread at a time may use an engine. It starts its own threads to train."""

    _centre: Vectors
    _pairs_in_space: int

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
        self.remix()

    def apply(self, deltas: Iterable[Delta]) -> Changes:
        """Changes the library, infers each new paper's vector, and notes the training owed."""
        changes = self.library.apply(deltas)
        self._grow()
        self.papers.renew(changes.reused_rows, self.library.ids.names)
        self.words.renew(changes.reused_words, self.library.corpus.words)
        self.mix.update(changes)
        if self.mix.stale:
            self.remix()
        if len(changes.arrived):
            drafts = Drafts.of_rows(self.library, changes.arrived)
            self.papers.v.vectors[changes.arrived] = self._infer(drafts)
            self.arrivals.keep(self.library, changes.arrived, self.published(changes.arrived))
        self.schedule.charge(
            self.mix.roots_of(changes), self.mix.share_of(changes), self.mix.recipe
        )
        return changes

    def restart(self, settings: Settings) -> None:
        """Forgets every vector, and owes a whole offline run in a new space."""
        self.settings = settings
        self._new_space()
        self._grow()
        self.remix()
        self.schedule = Schedule(replay=self.mix.recipe.full, offline=True)

    def train(self, limit: int) -> int:
        """Pays one slice of what is owed, of at most `limit` pairs. Returns its size."""
        lesson = self.schedule.take(limit, self.mix.recipe)
        n_threads = min(lesson.pairs // PAIRS_PER_THREAD + 1, self.settings.threads)

        def teach(thread: int, seed: int) -> Counter[str]:
            strands = self.mix.strands(lesson.roots or self.mix.replay)
            # Threads start on different strands, so they seldom want the same rows.
            turn = thread % max(len(strands), 1)
            return Counter(
                {
                    strand.name: _train(strand, lesson.pairs / n_threads, lesson.rate, seed + i)
                    for i, strand in enumerate(strands[turn:] + strands[:turn])
                }
            )

        seeds = [self._random.getrandbits(63) for _ in range(n_threads)]
        others = [self._threads.submit(teach, i, seeds[i]) for i in range(1, n_threads)]
        self.pairs_trained += sum((other.result() for other in others), teach(0, seeds[0]))
        self._pairs_in_space += lesson.pairs
        if self._pairs_in_space - self._centred_at > 0.01 * self.mix.recipe.full:
            self._recentre()
        return lesson.pairs

    def published(self, rows: Rows) -> Vectors:
        """The vectors that users get."""
        return self._publish(self.papers.v.vectors[rows], self.library.graph.live, rows)

    def authors(self, rows: Rows) -> Vectors:
        """One step along the author–paper graph, so they lie among the papers and never lag."""
        papers = (self.library.authors.papers,)
        return finite(unit(neighbours_mean(papers, rows, self.papers.v, self._centre)))

    def infer(self, drafts: Drafts) -> Vectors:
        """Vectors like the published ones, for papers outside the library. Changes nothing."""
        rows = as_rows(np.arange(len(drafts.names)))
        return self._publish(self._infer(drafts), drafts.links, rows)

    @property
    def provisional(self) -> bool:
        """Whether the library is too small, or too little trained, to have learnt much."""
        young = self._pairs_in_space <= self.mix.recipe.full / 10
        return young or self.library.ids.n_papers < FEWEST_SETTLED_PAPERS

    def stats(self) -> dict[str, Any]:
        return self.library.counts() | {
            "pairs_trained": self.pairs_trained.total(),
            "pairs_owed": self.schedule.owed,
            "model": self.settings.model,
            "dimension": self.settings.dimension,
            "space": self.space,
            "provisional": self.provisional,
        }

    def remix(self) -> None:
        """Fits the samplers to the library exactly, as loading it from a checkpoint does."""
        self.mix = Mix(self.library, self.papers, self.words, self.settings)

    def _infer(self, drafts: Drafts) -> Vectors:
        return infer(drafts, self.mix, self.papers, self.settings.seed)

    def _publish(self, own: Vectors, links: Links, rows: Rows) -> Vectors:
        """Centring drops what all papers share, and the neighbours average out a row's noise."""
        vectors = unit(own - self._centre)
        if self.mix.recipe.gamma:
            around = neighbours_mean(links.sides, rows, self.papers.v, self._centre)
            vectors = unit((1 - NEIGHBOURS_SHARE) * vectors + NEIGHBOURS_SHARE * around)
        return finite(vectors)

    def _recentre(self) -> None:
        is_paper, vectors = self.library.ids.mask(Status.PAPER), self.papers.v.vectors
        total = np.zeros(self.settings.dimension)
        for start in range(0, len(is_paper), ROWS_SUMMED):
            some = slice(start, start + ROWS_SUMMED)
            total += np.einsum("i,ij", is_paper[some].astype(np.float32), vectors[some])
        count = is_paper.sum() + 1  # so that a lone paper keeps a direction
        self._centre = finite((total / count).astype(np.float32))
        self._centred_at = self._pairs_in_space

    def _grow(self) -> None:
        self.papers.grow(self.library.ids.names)
        self.arrivals.grow(len(self.library.ids))
        self.words.grow(self.library.corpus.words)

    def _new_space(self) -> None:
        dimension, seed = self.settings.dimension, self.settings.seed
        self.space = uuid.uuid4().hex[:12]
        self.papers = Embedding("paper", dimension, seed)
        self.words = Embedding("word", dimension, seed)
        self.arrivals = Arrivals(dimension)
        self.schedule = Schedule()
        self._centre = np.zeros(dimension, np.float32)
        self._pairs_in_space = self._centred_at = 0

    def snapshot(self) -> Files:
        facts = {
            "space": self.space,
            "centre": self._centre.tolist(),
            "pairs_trained": dict(self.pairs_trained),
            "pairs_in_space": self._pairs_in_space,
            "owed": self.schedule.owed,
            "grown": self.schedule.grown,
        }
        tables = self.papers.snapshot() | self.words.snapshot() | self.arrivals.snapshot()
        return self.library.snapshot() | tables | {"model.json": json_file(facts)}

    def _restore(self, folder: Path) -> None:
        facts = read_json(folder / "model.json")
        self.library.restore(folder)
        self.papers.restore(folder, len(self.library.ids))
        self.arrivals.restore(folder, len(self.library.ids))
        self.words.restore(folder, len(self.library.corpus.words))
        self.space, self._centre = facts["space"], np.array(facts["centre"], np.float32)
        if self._centre.shape != (self.settings.dimension,):
            raise ValueError("the centre has another dimension")
        self.pairs_trained.update(facts["pairs_trained"])
        self._pairs_in_space = self._centred_at = facts["pairs_in_space"]
        self.schedule = Schedule(facts["owed"], facts["grown"])


def _train(strand: Strand, pairs: float, rate: float, seed: int) -> int:
    kernel = Kernel(strand.inputs, strand.outputs)
    return kernel.train(
        strand.source, strand.roots, strand.noise, round(pairs * strand.share), rate, seed
    )
