"""The stages of a retraining on a cluster. Each begins with a checkpoint of the working copy."""

import logging
import math
from functools import partial

from p2v_stream.cluster.nodes import Nodes
from p2v_stream.cluster.workers import RayWorkers
from p2v_stream.errors import P2VError
from p2v_stream.model.feeding import SLICE, Progress
from p2v_stream.model.objectives import TrainingData
from p2v_stream.model.propagation import link_texts
from p2v_stream.model.shards.budget import Budget
from p2v_stream.state.folder import State
from p2v_stream.state.working_copy import Job, WorkingCopy

MEMORY_SHARE = 1 / 3  # of a worker's. The rest is for its result, and for the files that it maps
LARGEST_SHARD = 2_000_000_000  # bytes. The driver receives one at a time
FEWEST_ROWS = 250  # in a shard that is made only to keep a CPU busy

log = logging.getLogger(__name__)


def train_on_cluster(
    working: WorkingCopy,
    state: State,
    job: Job,
    nodes: Nodes,
    n_shards: int | None,
    progress: Progress,
) -> None:
    """Pays all that the engine owes since its start, from whichever stage it has reached."""
    engine = state.engine
    n_shards = count_shards(engine.samplers.data, nodes, n_shards)
    log.info("Training %d shards on %d CPUs", n_shards, nodes.n_cpus)

    workers = partial(_saved_for_workers, working, state, job, nodes)
    if engine.starting and not job.texts_linked:
        engine.placement.prepare()
        done, n_rows = 0, len(engine.library.ids)
        for count in link_texts(engine, workers()):
            engine.store.spill()
            progress("Linking texts", done := done + count, n_rows)
        job.texts_linked = True
    total = max(engine.samplers.params.full, 1)
    if engine.starting:
        progress("Training", 0, total)
        engine.propagate_on(workers())
    while owed := engine.schedule.owed:
        for_round, done = workers(), total - owed
        log.info("Saved, with %d%% of the pairs trained", 100 * done // total)
        for pairs in engine.train_round_on(for_round, n_shards, SLICE):
            progress("Training", min(done := done + pairs, total - 1), total)
    progress("Training", total, total)


def index_on_cluster(working: WorkingCopy, state: State, job: Job, nodes: Nodes) -> None:
    """Builds the readers' indexes, once the vectors are final."""
    for _ in state.indexes.rebuild(_saved_for_workers(working, state, job, nodes)):
        state.store.spill()


def _saved_for_workers(working: WorkingCopy, state: State, job: Job, nodes: Nodes) -> RayWorkers:
    working.save(state)
    return RayWorkers(nodes, working, job.id)


def count_shards(data: TrainingData, nodes: Nodes, asked: int | None) -> int:
    """Unless asked, as few as fit the workers' memory and keep every CPU equally busy."""
    budget = Budget(data)
    size = min(int(MEMORY_SHARE * nodes.memory_per_cpu), LARGEST_SHARD)
    fewest = budget.shards_within(size)
    even = math.ceil(fewest / nodes.n_cpus) * nodes.n_cpus
    count = asked or max(min(even, budget.n_rows // FEWEST_ROWS), fewest)
    if (needed := Budget(data, count).shard_bytes) > nodes.most_memory:
        raise P2VError(
            f"One of {count:,} shards needs {needed / 1e6:,.0f} MB, and no Ray node has over "
            f"{nodes.most_memory / 1e6:,.0f} MB. Ask for more shards, or leave their number open."
        )
    return count
