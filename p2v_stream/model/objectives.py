"""Training on some links and text, be they a whole library's or a shard's."""

from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from p2v_stream.library.graph import Links
from p2v_stream.model.hyperparameters import Hyperparameters
from p2v_stream.model.kernel._kernel import Kernel
from p2v_stream.model.samplers._distribution import Distribution
from p2v_stream.model.samplers._sampler import Sampler
from p2v_stream.model.samplers._short_walks import ShortWalks
from p2v_stream.model.samplers._walks import Walks
from p2v_stream.model.samplers._words import PaperWords, WordContexts
from p2v_stream.model.space import Space
from p2v_stream.model.tables import KernelTable
from p2v_stream.model.text.encoder import TextEncoder
from p2v_stream.model.text.objectives import (
    CitedPapers,
    CitingObjective,
    HalvesObjective,
    SentenceObjective,
    TextObjective,
)
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Counts, Rows, Vectors

NOISE_POWER = 0.75
HEAVIEST_TEXT = 2000  # tokens: a book is trained on no more than a long article
PAIRS_PER_THREAD = 20_000  # fewer are not worth a thread's waking

AnyTable = TypeVar("AnyTable", bound=KernelTable, covariant=True)


def link_weight(
    links: Links, rows: Rows | None, degrees: NDArray[Any], settings: Settings
) -> Counts:
    """How often walks start at rows with these degrees."""
    if settings.model == "shortwalk":
        return np.minimum(links.references.lengths(rows), 1)
    return degrees


def text_weight(lengths: Counts) -> Counts:
    return np.minimum(lengths, HEAVIEST_TEXT)


@dataclass(frozen=True)
class Roots:
    """Where pairs start: over the whole library, over a shard, or over what a batch changed."""

    links: Distribution
    text: Distribution
    sentences: Distribution
    citing: Distribution


@dataclass(frozen=True)
class Objective:
    """One source of SGNS pairs, with all that the kernel needs to train on it."""

    name: str
    share: float
    sampler: Sampler
    roots: Distribution
    noise: Distribution
    inputs: KernelTable
    outputs: KernelTable

    def train(self, pairs: float, rate: float, seed: int) -> int:
        """Trains its share of so many pairs, and returns how many that was."""
        kernel, wanted = Kernel(self.inputs, self.outputs), round(pairs * self.share)
        return kernel.train(self.sampler, self.roots, self.noise, wanted, rate, seed)


class Tables(NamedTuple, Generic[AnyTable]):
    paper_v: AnyTable
    paper_u: AnyTable
    word_v: AnyTable
    word_u: AnyTable
    encoder: AnyTable


@dataclass(frozen=True)
class TrainingData:
    """What pairs are drawn from, and the tables that they train. Nothing may grow meanwhile."""

    links: Links
    tokens: Ragged
    title_lengths: Rows
    sentences: Ragged
    sentence_ends: Rows  # (citing, cited)
    keep: Vectors  # each word's chance of surviving subsampling
    word_counts: Counts
    n_texts: int
    frequency: Vectors  # of each paper as a target
    replay: Roots
    paper_noise: Distribution
    word_noise: Distribution
    tables: Tables[KernelTable]
    space: Space
    params: Hyperparameters
    settings: Settings

    def objectives(
        self, roots: Roots, drafts: tuple[Links, Ragged] | None = None
    ) -> list[Objective]:
        """Each thread needs its own. With `drafts`, roots are rows of those links and tokens."""
        first_links, tokens = drafts or (None, self.tokens)
        params, keep, (paper_v, paper_u, word_v, word_u, _) = self.params, self.keep, self.tables
        walks = (
            ShortWalks(self.links, first_links)
            if self.settings.model == "shortwalk"
            else Walks(self.links, params.p, first_links)
        )
        contexts = WordContexts(tokens, keep, self.settings.window)
        text, noise = (roots.text, self.word_noise), self.paper_noise
        objectives = [
            Objective("word_context", params.alpha, contexts, *text, word_v, word_u),
            Objective("paper_word", params.beta, PaperWords(tokens, keep), *text, paper_v, word_u),
            Objective("links", params.gamma, walks, roots.links, noise, paper_v, paper_u),
        ]
        return [objective for objective in objectives if objective.share]

    @property
    def encoder(self) -> TextEncoder:
        return TextEncoder(self.tables.encoder, self.word_counts, self.n_texts)

    def text_objectives(self, roots: Roots) -> list[TextObjective]:
        params, encoder, replay = self.params, self.encoder, self.replay
        papers = CitedPapers(self.tables.paper_v, self.space, self.frequency)
        texts = encoder, self.tokens, self.title_lengths
        references = self.links.references if params.gamma else None
        said = encoder, self.sentences, self.sentence_ends[:, 1]
        objectives = [
            HalvesObjective("halves", params.halves, roots.text, *texts, replay.text),
            CitingObjective(
                "citing", params.citing, roots.citing, *texts, references, papers, replay.citing
            ),
            SentenceObjective("sentences", params.delta, roots.sentences, *said, papers),
        ]
        return [objective for objective in objectives if objective.share]

    def train(
        self, roots: Roots, pairs: int, rate: float, rng: Random, threads: Executor
    ) -> Counter[str]:
        """Trains about so many pairs, and returns how many each objective got."""
        n_threads = min(pairs // PAIRS_PER_THREAD + 1, self.settings.threads)

        def train_part(thread: int, seed: int) -> Counter[str]:
            objectives = self.objectives(roots) + self.text_objectives(roots)
            # Threads start on different objectives, so they seldom want the same rows.
            turn = thread % max(len(objectives), 1)
            return Counter(
                {
                    objective.name: objective.train(pairs / n_threads, rate, seed + i)
                    for i, objective in enumerate(objectives[turn:] + objectives[:turn])
                }
            )

        seeds = [rng.getrandbits(63) for _ in range(n_threads)]
        others = [threads.submit(train_part, i, seeds[i]) for i in range(1, n_threads)]
        return sum((other.result() for other in others), train_part(0, seeds[0]))
