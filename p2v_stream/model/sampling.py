"""The sources of pairs over one library, with their roots, their noise and each row's decay."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from p2v_stream.library.changes import Changes
from p2v_stream.library.graph import Links
from p2v_stream.library.library import Library
from p2v_stream.library.recency import list_weights, recency
from p2v_stream.model.hyperparameters import Shape, hyperparameters_for
from p2v_stream.model.kernel._kernel import N_NEGATIVES
from p2v_stream.model.objectives import (
    NOISE_POWER,
    Objective,
    Roots,
    Tables,
    TrainingData,
    link_weight,
    text_weight,
)
from p2v_stream.model.samplers._distribution import Distribution
from p2v_stream.model.space import Space
from p2v_stream.model.tables import Embedding, WordEmbedding
from p2v_stream.model.text.objectives import MOST_REFERENCES, citing_weight
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import (
    Counts,
    Rows,
    Weights,
    as_rows,
    check_rows,
    in_blocks,
)

NEW_CITER = 6  # about its weight as an example
OWN_WEIGHT = 4  # of what a paper says itself, in new citers
FREQUENT = 1e-3  # words with more than this share of the text are subsampled
ROWS_DECAYED_TOGETHER, ROWS_COUNTED_TOGETHER = 1 << 16, 1 << 14
ROOTS_MEASURED = 2000
ROWS_REBUILT_AT_ONCE, ROWS_REBUILT_PER_CHANGE = 100_000, 1000


class Samplers:
    """Takes changes in proportion to their size. What depends on the library's totals is fixed
    until the next `rebuild`, which comes once a share of the library has changed.
    """

    def __init__(
        self,
        library: Library,
        papers: Embedding,
        words: WordEmbedding,
        space: Space,
        settings: Settings,
    ) -> None:
        self._ids, self._links, self._corpus = library.ids, library.graph.live, library.corpus
        self._sentences, store = library.sentences, library.store
        self._papers, self._words, self._settings = papers, words, settings
        self._library, self._space = library, space
        roots = (f"model.{name}-roots" for name in ("link", "text", "sentence", "citing"))
        self.replay = Roots(*(Distribution(store=store, name=name) for name in roots))
        self._paper_noise = Distribution(store=store, name="model.paper-noise")
        self._word_noise = Distribution(store=store, name="model.word-noise")
        self._frequency = store.array("model.target-frequency", np.float32)
        self._steps: Iterator[None] | None = None
        self._keep = store.array("model.word-survival", np.float32)
        self._shape = Shape(0, 0, 0, 0)
        saved = store.facts("model.samplers", self._facts)
        if is_current := "citing" in saved.get("shape", {}):  # older formats are fitted anew
            self._shape, self._churn = Shape(**saved["shape"]), float(saved["churn"])
            self._n_tokens, self._n_kept = int(saved["tokens"]), float(saved["kept"])
            self.params = hyperparameters_for(self._shape, settings)
        if not is_current or saved["params"] != asdict(self.params):  # the settings may differ
            self.rebuild()

    def rebuild(self) -> None:
        """Fits them to the library exactly."""
        self._steps = None
        for _ in self._rebuild_in_steps():
            pass

    def _rebuild_in_steps(self) -> Iterator[None]:
        """The library may change between two, so each reads it afresh."""
        degrees, counts = self._links.degrees().astype(np.int32), self._corpus.counts.values
        self._n_tokens = int(counts.sum())
        self._n_kept = float(counts @ self._survival(counts))
        citing = self.citing_weights(as_rows(np.arange(len(self._ids))))
        self.replay.citing.reset(citing)
        self._frequency.grow(len(citing))
        self._shape = Shape(
            nodes=int(np.count_nonzero(degrees)),
            links=len(self._links),
            texts=int(np.count_nonzero(self._corpus.tokens.lengths())),
            tokens=self._corpus.tokens.total,
            sentence_tokens=self._corpus.sentences.total,
            citing=self.replay.citing.total,
            papers=self._ids.n_papers,
            missed=self._shape.missed,
        )
        self.params = hyperparameters_for(self._shape, self._settings)
        yield
        degrees = self._links.degrees().astype(np.int32)
        self.replay.links.reset(link_weight(self._links, None, degrees, self._settings))
        yield
        self.replay.text.reset(text_weight(self._corpus.tokens.lengths()))
        self.replay.sentences.reset(self._spoken(None))
        yield
        self._paper_noise.reset(self._links.degrees().astype(np.int32) ** NOISE_POWER)
        yield
        self._word_noise.reset(self._corpus.counts.values**NOISE_POWER)
        self._set_word_decay(as_rows(np.arange(len(self._corpus.counts.values))))
        for rows in in_blocks(len(self._ids), ROWS_DECAYED_TOGETHER):
            yield
            self._set_paper_decay(rows)
        yield from self._count_targets(citing)
        self._churn = 0.0

    def _count_targets(self, citing: Weights) -> Iterator[None]:
        """How often each row is a target of examples with these weights, its own among them."""
        references, citers = self._links.sides
        lengths = references.lengths(as_rows(np.arange(len(citing))))
        each = citing * MOST_REFERENCES / lengths.clip(MOST_REFERENCES)
        for rows in in_blocks(len(citing), ROWS_COUNTED_TOGETHER):
            yield
            weights = each.take(citers.items(rows), mode="clip")  # some have come since
            self._frequency.values[rows] = each[rows] + np.bincount(
                citers.owners(rows), weights, len(rows)
            )

    def measure(self) -> None:
        """Sees how much the vectors leave to learn from the links, which sets the effort.

        A pair from a walk is missed if a random row is nearer to its root.
        """
        data, rng = self.data, np.random.default_rng(self._settings.seed)
        for walks in (one for one in data.objectives(self.replay) if one.name == "links"):
            seeds = rng.integers(1 << 63, size=3).tolist()
            pairs = walks.sampler.sample(walks.roots.sample(ROOTS_MEASURED, seeds[0]), seeds[1])
            pairs = pairs[pairs[:, 0] != pairs[:, 1]]
            rows = *pairs.T, walks.noise.sample(len(pairs), seeds[2])
            root, end, rival = (self._space.directions(self._papers.v.vectors[r]) for r in rows)
            margins = np.einsum("ij,ij->i", root, end - rival)
            self._shape = replace(
                self._shape, missed=float((margins <= 0).sum() / (len(pairs) + 1))
            )
        self.params = hyperparameters_for(self._shape, self._settings)

    def update(self, changes: Changes, most_churn: float) -> None:
        """Rebuilds once more than `most_churn` of the library has changed.

        For a small batch in a large library it takes only the next step of that.
        """
        rows, words, shape = changes.rows, changes.words, self._shape
        self._churn += max(
            float(changes.links.sum() / max(2 * shape.links, 1)),
            float(changes.tokens.sum() / max(shape.tokens, 1)),
            len(changes.sentences) / max(self._sentences.count, 1),
        )
        self._frequency.grow(len(self._ids))
        is_due = self._churn > most_churn
        if is_due and len(self._ids) < ROWS_REBUILT_AT_ONCE + ROWS_REBUILT_PER_CHANGE * len(rows):
            return self.rebuild()
        degrees = self._links.degrees(rows)
        self.replay.links.raise_to(rows, link_weight(self._links, rows, degrees, self._settings))
        self.replay.text.raise_to(rows, text_weight(self._corpus.tokens.lengths(rows)))
        self.replay.sentences.raise_to(changes.sentences, self._spoken(changes.sentences))
        self.replay.citing.raise_to(rows, self.citing_weights(rows))
        self._frequency.values[rows] += np.minimum(changes.links, degrees) * NEW_CITER
        self._paper_noise.raise_to(rows, degrees**NOISE_POWER)
        self._word_noise.raise_to(words, self.word_noise(words))
        self._set_paper_decay(rows)
        self._set_word_decay(words)
        if is_due:
            self._steps = self._steps or self._rebuild_in_steps()
            if not any(True for _ in self._steps):
                self._steps = None
        return None

    def check(self) -> None:
        for of_papers in (
            self.replay.links,
            self.replay.text,
            self.replay.citing,
            self._paper_noise,
        ):
            of_papers.check(len(self._ids))
        self.replay.sentences.check(self._corpus.sentences.n_rows)
        self._word_noise.check(len(self._corpus.words))
        check_rows(self._frequency.values, len(self._ids))
        check_rows(self._keep.values, len(self._corpus.words))

    def share_of(self, changes: Changes) -> float:
        """How much of a retrain's pairs would fall on what these changes touched."""
        links = changes.links.sum() / max(2 * len(self._links), 1)
        text = changes.tokens.sum() / max(self._corpus.tokens.total, 1)
        sentences, params = len(changes.sentences) / max(self._sentences.count, 1), self.params
        shares = (
            params.gamma,
            params.alpha + params.beta + params.citing + params.halves,
            params.delta,
        )
        return float(np.minimum([links, text, sentences], 1) @ shares)

    def novelty(self, changes: Changes) -> Weights:
        """For each changed row, its new links' share of what places it. Old ones count less."""
        recent = self._frequency.values[changes.rows] / NEW_CITER
        shares: Weights = changes.links / (recent + OWN_WEIGHT)
        return shares

    def roots_of(self, rows: Rows, links: Counts, tokens: Counts, sentences: Rows) -> Roots:
        """Over rows that had so many links and tokens changed, and over some sentences."""
        lengths = self._corpus.tokens.lengths(rows), self._links.degrees(rows)
        new = np.minimum(tokens / lengths[0].clip(1) + links / lengths[1].clip(1), 1)
        return Roots(
            Distribution(link_weight(self._links, rows, links, self._settings), rows),
            Distribution(text_weight(tokens), rows),
            Distribution(self._spoken(sentences), sentences),
            Distribution(new * self.citing_weights(rows), rows),
        )

    @property
    def data(self) -> TrainingData:
        """The whole library, to be trained in place. It holds until the library next changes."""
        return TrainingData(
            self._links,
            self._corpus.tokens,
            self._corpus.title_length_column.values,
            self._corpus.sentences,
            self._sentences.ends.values,
            self._keep.values,
            self._corpus.counts.values,
            self._shape.texts,
            self._frequency.values,
            self.replay,
            self._paper_noise,
            self._word_noise,
            Tables(
                self._papers.v, self._papers.u, self._words.v, self._words.u, self._words.encoder
            ),
            self._space,
            self.params,
            self._settings,
        )

    def objectives(
        self, roots: Roots, drafts: tuple[Links, Ragged] | None = None
    ) -> list[Objective]:
        return self.data.objectives(roots, drafts)

    def word_noise(self, words: Rows) -> Weights:
        """How often these words are drawn as negatives, in proportion."""
        weights: Weights = self._corpus.counts.values[words] ** NOISE_POWER
        return weights

    def citing_weights(self, rows: Rows) -> Weights:
        ages = recency(self._library, rows, self._library.dates.span()[1])
        lengths = self._links.references.lengths(rows) * (self._settings.gamma != 0)
        return citing_weight(ages, lengths, self._corpus.tokens.lengths(rows)) * list_weights(
            lengths
        )

    def _spoken(self, sentences: Rows | None) -> Counts:
        return np.minimum(self._corpus.sentences.lengths(sentences), 1)

    def _survival(self, counts: Counts) -> Weights:
        ratio = FREQUENT * self._n_tokens / np.maximum(counts, 1)
        chances: Weights = np.minimum(np.sqrt(ratio) + ratio, 1)
        return chances

    def _by_links(self, degrees: Counts) -> Weights:
        shares: Weights = degrees * (self.params.gamma / max(2 * self._shape.links, 1))
        return shares

    def _input_decay(self, degrees: Counts, lengths: Counts) -> Weights:
        """For the input vectors of papers with so many links and tokens."""
        by_text = self.params.beta * text_weight(lengths) / max(self.replay.text.total, 1)
        return self._decay(self._by_links(degrees) + by_text)

    def _decay(self, share_of_pairs: Weights) -> Weights:
        """Spreads one pass's decay over a row's expected touches, taken as at least 1."""
        rates: Weights = (
            2 * self.params.decay / np.maximum(self.params.one_pass * share_of_pairs, 1)
        )
        return rates

    def _set_paper_decay(self, rows: Rows) -> None:
        params, degrees = self.params, self._links.degrees(rows)
        self._papers.v.decay[rows] = self._input_decay(degrees, self._corpus.tokens.lengths(rows))
        self._papers.u.decay[rows] = self._decay(
            self._by_links(degrees) + params.gamma * _as_negative(degrees, self._paper_noise)
        )

    def _set_word_decay(self, words: Rows) -> None:
        params, counts = self.params, self._corpus.counts.values[words]
        self._keep.grow(len(self._words.v))
        self._keep.values[words] = survival = self._survival(counts)
        frequency = counts * survival / max(self._n_kept, 1)
        self._words.v.decay[words] = self._decay(params.alpha * frequency)
        self._words.u.decay[words] = self._decay(
            (params.alpha + params.beta) * (frequency + _as_negative(counts, self._word_noise))
        )

    def _facts(self) -> dict[str, Any]:
        totals = {"churn": self._churn, "tokens": self._n_tokens, "kept": self._n_kept}
        return totals | {"shape": asdict(self._shape), "params": asdict(self.params)}


def _as_negative(counts: Counts, noise: Distribution) -> Weights:
    """How often rows with these counts are drawn as negatives, for each pair."""
    return N_NEGATIVES * counts**NOISE_POWER / max(noise.total, 1)
