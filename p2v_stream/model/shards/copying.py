"""Copies a shard out of a library, and its trained vectors back."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from p2v_stream.model.hyperparameters import Hyperparameters
from p2v_stream.model.objectives import NOISE_POWER, Tables, link_weight, text_weight
from p2v_stream.model.sampling import Samplers
from p2v_stream.model.shards.budget import BLOCK, Budget
from p2v_stream.model.shards.shard import Lists, Shard, TableCopy
from p2v_stream.model.tables import KernelTable
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, aligned_zeros, as_rows, in_blocks


class ShardCopier:
    """Beside the shard, it needs four bytes for each row and word of the library."""

    def __init__(self, samplers: Samplers, budget: Budget, rng: np.random.Generator) -> None:
        self._data, self._replay = samplers.data, samplers.replay
        self._citing_weights = samplers.citing_weights
        self._word_noise, self._budget, self._rng = samplers.word_noise, budget, rng

    def copy_out(self, own: Rows) -> Shard:
        """The shard that owns these rows, which must be ascending."""
        data, budget = self._data, self._budget
        linked = own if budget.uses_links else own[:0]
        written = own if budget.uses_text else own[:0]
        said = self._sentences_of(own) if budget.uses_sentences else own[:0]
        references, citers = (self._lists(side, linked) for side in data.links.sides)
        tokens, sentences = self._lists(data.tokens, written), self._lists(data.sentences, said)
        ends = data.sentence_ends[said]

        used_rows = references.items, citers.items, ends.reshape(-1)
        used_words = tokens.items, sentences.items
        outside, words = self._choose(own, used_rows, used_words)
        rows = np.concatenate([own, outside])
        _renumber(used_rows, rows, budget.n_rows)
        _renumber(used_words, words, len(data.keep))
        references = _held_links(references, citers, len(rows))
        is_held = ends[:, 1] >= 0
        sentences = Lists(
            sentences.lengths[is_held], sentences.items[np.repeat(is_held, sentences.lengths)]
        )

        degrees = data.links.degrees(rows)
        link_roots = link_weight(data.links, own, degrees[: len(own)], data.settings)
        text_roots = text_weight(data.tokens.lengths(written))
        citing_roots = self._citing_weights(written)
        totals = link_roots.sum(), text_roots.sum(), len(said), citing_roots.sum()
        share, params = self._shares(*totals)
        inputs = rows if budget.uses_outside_inputs else own
        return Shard(
            rows=rows,
            words=words,
            references=references,
            tokens=tokens,
            title_lengths=data.title_lengths[written],
            sentences=sentences,
            sentence_ends=ends[is_held],
            link_roots=link_roots,
            text_roots=text_roots,
            citing_roots=citing_roots,
            paper_noise=degrees**NOISE_POWER,
            word_noise=self._word_noise(words),
            keep=data.keep[words],
            word_counts=data.word_counts[words],
            n_texts=data.n_texts,
            frequency=data.frequency[inputs],
            tables=Tables(*map(_copy, data.tables, (inputs, rows, words, words, words))),
            space=data.space,
            share=share,
            params=params,
            settings=data.settings,
        )

    def copy_back(self, shard: Shard, trained: Tables[TableCopy]) -> None:
        """Outside rows and words go back too, which is right only while shards run in turn."""
        places = shard.rows, shard.rows, shard.words, shard.words, shard.words
        for rows, copy, table in zip(places, trained, self._data.tables, strict=True):
            table.padded[rows[: len(copy.padded)]] = copy.padded

    def _lists(self, lists: Ragged, rows: Rows) -> Lists:
        """A list that is too long gives a stretch of itself, from a random place."""
        lengths, longest = lists.lengths(rows), self._budget.longest
        too_long = np.flatnonzero(lengths > longest)
        pieces = []
        for i, some in enumerate(np.split(rows, np.add.outer(too_long, [0, 1]).ravel())):
            items = lists.items(some)
            if i % 2:
                items = items[self._rng.integers(len(items) - longest + 1) :][:longest].copy()
            pieces.append(items)
        return Lists(np.minimum(lengths, longest), np.concatenate(pieces))

    def _sentences_of(self, own: Rows) -> Rows:
        ends, found = self._data.sentence_ends, [own[:0]]
        is_own = np.zeros(self._budget.n_rows, bool)
        is_own[own] = True
        for some in in_blocks(len(ends), BLOCK):
            some = some[is_own[ends[some, 0]] & (self._data.sentences.lengths(some) > 0)]
            kept = self._budget.sentences_kept(ends[some, 0])
            found.append(some[self._rng.random(len(some)) < kept])
        return np.concatenate(found)

    def _choose(
        self, own: Rows, used_rows: tuple[Rows, ...], used_words: tuple[Rows, ...]
    ) -> tuple[Rows, Rows]:
        """The outside rows and words that there is room for.

        This is priority sampling by pairs for each byte: those that are much used always get in,
        and each of the others has its chance in each round.
        """
        data, budget = self._data, self._budget
        rows, row_uses = _count(used_rows, budget.n_rows, left_out=own)
        words, word_uses = _count(used_words, len(data.keep), left_out=own[:0])
        params, n_tokens = data.params, data.tokens.total + data.sentences.total
        per_link = (params.gamma + params.delta + params.citing) / max(2 * len(data.links), 1)
        per_token = (1 - params.gamma) / max(n_tokens, 1)
        pairs = np.concatenate([per_link * row_uses, per_token * word_uses])
        costs = np.repeat([budget.per_outside_row, budget.per_word], [len(rows), len(words)])
        order = np.argsort(self._rng.random(len(pairs)) * costs / pairs)
        is_chosen = np.zeros(len(pairs), bool)
        is_chosen[order] = np.cumsum(costs[order]) <= budget.left_by(own)
        return rows[is_chosen[: len(rows)]], words[is_chosen[len(rows) :]]

    def _shares(
        self, links: int, text: int, sentences: int, citing: float
    ) -> tuple[float, Hyperparameters]:
        """For roots of these weights: their share of all pairs, and each objective's of that."""
        params, replay = self._data.params, self._replay
        held = dict.fromkeys(("alpha", "beta", "halves"), text / (replay.text.total or 1))
        held["gamma"] = links / (replay.links.total or 1)
        held["delta"] = sentences / (replay.sentences.total or 1)
        held["citing"] = citing / (replay.citing.total or 1)
        parts = {name: getattr(params, name) * part for name, part in held.items()}
        share = math.fsum(parts.values())
        shares: dict[str, Any] = {name: float(part / (share or 1)) for name, part in parts.items()}
        return share, replace(params, **shares)


def _in_blocks(arrays: tuple[Rows, ...]) -> Iterator[Rows]:
    for items in arrays:
        for start in range(0, len(items), BLOCK):
            yield items[start : start + BLOCK]


def _count(arrays: tuple[Rows, ...], n_rows: int, left_out: Rows) -> tuple[Rows, Rows]:
    """The rows that the arrays name, and how often. Negative items name none."""
    uses = np.zeros(n_rows, np.int32)
    for items in _in_blocks(arrays):
        np.add.at(uses, items[items >= 0], np.int32(1))
    uses[left_out] = 0
    rows = as_rows(np.flatnonzero(uses))
    return rows, uses[rows]


def _renumber(arrays: tuple[Rows, ...], held: Rows, n_rows: int) -> None:
    """Replaces each item by its place in `held`, or by -1."""
    places = np.full(n_rows + 1, -1, np.int32)
    places[held] = np.arange(len(held))
    for items in _in_blocks(arrays):
        items[:] = places[np.maximum(items, -1)]


def _held_links(references: Lists, citers: Lists, n_rows: int) -> Lists:
    """From both lists of the own rows, the references of every row that the shard holds."""
    own = np.arange(len(references.lengths), dtype=np.int32)
    is_held, is_outside = references.items >= 0, citers.items >= len(own)
    outside = citers.items[is_outside]
    lengths = np.bincount(np.repeat(own, references.lengths)[is_held], minlength=n_rows)
    lengths += np.bincount(outside, minlength=n_rows)
    cited = np.repeat(own, citers.lengths)[is_outside][np.argsort(outside, kind="stable")]
    return Lists(lengths, np.concatenate([references.items[is_held], cited]))


def _copy(table: KernelTable, rows: Rows) -> TableCopy:
    padded = aligned_zeros((len(rows), table.padded.shape[1]), np.float32)
    np.take(table.padded, rows, axis=0, out=padded, mode="clip")  # "raise" would buffer it all
    held = table.held[rows] if len(table.held) else table.held
    return TableCopy(padded, table.decay[rows], table.dimension, held)
