"""A round in which all shards train side by side from the same tables, and are then merged.

A paper's vectors come from the shard that owns it. A word's move is the mean of the shards' moves,
weighted by how often each uses the word. Their sum would overshoot, as all move it the same way.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from p2v_stream.model.model import Model
from p2v_stream.model.schedule import Schedule
from p2v_stream.model.shards.budget import Budget
from p2v_stream.model.shards.copying import ShardCopier
from p2v_stream.model.shards.partition import LABELLED_TOGETHER, Labels, nearest, partition
from p2v_stream.model.shards.shard import Shard, train_shard
from p2v_stream.model.workers import ShardWorkers
from p2v_stream.storage.arrays import Rows, Vectors

PAIRS_PER_ROW_IN_A_ROUND = 50  # with more, the shards drift apart. With fewer, copying dominates
MOST_ROUNDS = 32
ROWS_MERGED_TOGETHER = 4096


class Assignment(NamedTuple):
    """All that a worker is sent. It copies the shard out of the library itself."""

    own: Rows
    n_shards: int
    steps: list[tuple[int, float]]
    seed: int


class Update(NamedTuple):
    """What it sends back. The tables are in the order of `Tables`."""

    own: Rows
    papers: list[Vectors]
    words: Rows
    word_moves: list[Vectors]  # weighted, so that they add up
    pairs: Counter[str]


def train_round(
    model: Model, schedule: Schedule, workers: ShardWorkers, n_shards: int, limit: int
) -> Iterator[Counter[str]]:
    """Takes the schedule's next steps, and gives each shard's pairs once it is merged.

    The result depends on the library and its seed alone, so a round can be run again.
    """
    data, budget = model.samplers.data, Budget(model.samplers.data, n_shards)
    rng, full = (
        np.random.default_rng([data.settings.seed, schedule.backlog]),
        max(data.params.full, 1),
    )
    n_rounds = min(full // (PAIRS_PER_ROW_IN_A_ROUND * max(budget.n_rows, 1)), MOST_ROUNDS)
    due = math.ceil(full / max(n_rounds, 2)) if n_shards > 1 else full
    steps = schedule.take_replay(min(due, schedule.backlog), limit * n_shards, data.params)

    def label(*clusters: Vectors) -> Labels:
        found = workers.over_rows(_labels, budget.n_rows, LABELLED_TOGETHER, *clusters)
        return np.concatenate([labels for _, labels in found])

    owned = partition(data.tables.paper_v.padded, budget, rng, label) if budget.n_rows else ()
    assignments = (Assignment(own, n_shards, steps, int(rng.integers(1 << 63))) for own in owned)
    updates = workers.map(train_assignment, assignments, budget.shard_bytes)
    model.expect_writes()  # while the first shards train
    for update in updates:
        for table, vectors in zip(data.tables[:2], update.papers, strict=True):
            table.padded[update.own] = vectors
        for table, moves in zip(data.tables[2:], update.word_moves, strict=True):
            for some in _slices(len(moves)):
                table.padded[update.words[some]] += moves[some]
        yield update.pairs


def train_assignment(model: Model, assignment: Assignment) -> Update:
    """Leaves the model as it is."""
    (own, n_shards, steps, seed), data = assignment, model.samplers.data
    copier = ShardCopier(model.samplers, Budget(data, n_shards), np.random.default_rng(seed))
    tables, pairs = train_shard(shard := copier.copy_out(own), steps, seed)
    shares = _uses(shard) / np.maximum(model.library.corpus.counts.values[shard.words], 1)
    for copy, table in zip(tables[2:], data.tables[2:], strict=True):
        for some in _slices(len(shard.words)):
            copy.padded[some] -= table.padded[shard.words[some]]
            copy.padded[some] *= shares[some, None]
    papers = [copy.padded[: len(own)] for copy in tables[:2]]
    return Update(own, papers, shard.words, [copy.padded for copy in tables[2:]], pairs)


def _labels(model: Model, rows: Rows, centroids: Vectors, centre: Vectors) -> Labels:
    return nearest(model.papers.v.padded[rows], centroids, centre)


def _uses(shard: Shard) -> Rows:
    """How often the shard's texts and sentences hold each of its words."""
    uses = np.zeros(len(shard.words) + 1, np.int32)  # the last is for those that it does not hold
    for lists in (shard.tokens, shard.sentences):
        np.add.at(uses, lists.items, np.int32(1))
    return uses[:-1]


def _slices(n_rows: int) -> Iterator[slice]:
    size = ROWS_MERGED_TOGETHER
    return (slice(start, start + size) for start in range(0, n_rows, size))
