"""Trains every shard in turn, in this process, a few times over."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from p2v_stream.model.sampling import Samplers
from p2v_stream.model.schedule import Schedule
from p2v_stream.model.shards.budget import Budget
from p2v_stream.model.shards.copying import ShardCopier
from p2v_stream.model.shards.partition import partition
from p2v_stream.model.shards.shard import train_shard
from p2v_stream.storage.arrays import Rows

FEWEST_PAIRS_PER_ROW = 4  # fewer are not worth a pass over the library
PAIRS_PER_ROW_IN_A_ROUND = 100  # they take longer than copying the row does
MOST_ROUNDS = 16


def needs_shards(samplers: Samplers, pairs: int) -> bool:
    """Whether the library is more than one shard, and this much replay worth a pass over it."""
    budget = Budget(samplers.data)
    return budget.n_shards > 1 and pairs >= FEWEST_PAIRS_PER_ROW * budget.n_rows


def train_in_rounds(
    samplers: Samplers, schedule: Schedule, limit: int, seed: int
) -> Iterator[Counter[str]]:
    """Trains all the pending replay, and gives each shard's pairs once it is back in the tables.

    A round takes the schedule's next steps, and each shard trains its share of every step, so
    all rows see the rate fall alike. Each round partitions anew, by the vectors as they are then.
    `limit` is about the most pairs that a shard trains in one step.
    """
    data, rng = samplers.data, np.random.default_rng(seed)
    budget = Budget(data)
    copier = ShardCopier(samplers, budget, rng)

    def train(own: Rows, steps: list[tuple[int, float]]) -> Counter[str]:
        """The shard is freed on return, before the next one is copied."""
        shard = copier.copy_out(own)
        trained = train_shard(shard, steps, int(rng.integers(1 << 63)))
        copier.copy_back(shard, trained.tables)
        return trained.pairs

    n_rounds = min(schedule.backlog // (PAIRS_PER_ROW_IN_A_ROUND * budget.n_rows), MOST_ROUNDS)
    for rounds_left in range(max(n_rounds, 1), 0, -1):
        due = schedule.backlog // rounds_left
        steps = schedule.take_replay(due, limit * budget.n_shards, data.params)
        for own in partition(data.tables.paper_v.padded, budget, rng):
            yield train(own, steps)
