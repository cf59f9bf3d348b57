"""The stages of a retraining on a cluster. Each begins with a checkpoint of the working copy."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from p2v_stream.cluster.connection import connected
from p2v_stream.cluster.nodes import Nodes, checked_nodes
from p2v_stream.cluster.reading import read_on_cluster
from p2v_stream.cluster.request import Cluster
from p2v_stream.cluster.workers import RayWorkers
from p2v_stream.errors import P2VError
from p2v_stream.formats.reading import Reading
from p2v_stream.library.columns import Prepared
from p2v_stream.model.feeding import SLICE, Progress
from p2v_stream.model.objectives import TrainingData
from p2v_stream.model.pretrained import fitting
from p2v_stream.model.propagation import link_texts
from p2v_stream.model.shards.budget import Budget
from p2v_stream.state.folder import State
from p2v_stream.state.working_copy import Job, WorkingCopy

MEMORY_SHARE = 1 / 3  # of a worker's. The rest is for its result, and for the files that it maps
LARGEST_SHARD = 2_000_000_000  # bytes. The driver receives one at a time
FEWEST_ROWS = 250  # in a shard that is made only to keep a CPU busy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Driver:
    """This process's side of a job on a cluster."""

    working: WorkingCopy
    nodes: Nodes
    n_shards: int | None

    def read(self, reading: Reading) -> Iterator[tuple[Prepared, bytes]]:
        if reading.paths and self.nodes.see_inputs:
            return read_on_cluster(reading, self.nodes.n_cpus)
        if reading.paths:
            log.warning("Not every Ray node sees the files, so this process reads them.")
        return reading.deltas()

    def train(self, state: State, job: Job, progress: Progress) -> None:
        """Trains the engine's whole backlog, from whichever stage it has reached."""
        engine = state.engine
        n_shards = count_shards(engine.samplers.data, self.nodes, self.n_shards)
        log.info("Training on Ray. Shards: %d. CPUs: %d.", n_shards, self.nodes.n_cpus)
        if engine.starting and not job.texts_linked:
            for _ in fitting.fit(engine):
                engine.store.spill()
            engine.placement.prepare()
            done, n_rows = 0, len(engine.library.ids)
            for count in link_texts(engine, self._workers(state, job)):
                engine.store.spill()
                progress("Linking texts", done := done + count, n_rows)
            job.texts_linked = True
        total = max(engine.samplers.params.full, 1)
        if engine.starting:
            progress("Training", 0, total)
            engine.propagate_on(self._workers(state, job))
        while backlog := engine.schedule.backlog:
            workers, done = self._workers(state, job), total - backlog
            log.info("Saved, with %d%% of the pairs trained", 100 * done // total)
            for pairs in engine.train_round_on(workers, n_shards, SLICE):
                progress("Training", min(done := done + pairs, total - 1), total)
        progress("Training", total, total)

    def index(self, state: State, job: Job) -> None:
        """Builds the readers' indexes, once the vectors are final."""
        for _ in state.indexes.rebuild(self._workers(state, job)):
            state.store.spill()

    def _workers(self, state: State, job: Job) -> RayWorkers:
        self.working.save(state)
        return RayWorkers(self.nodes, self.working, job.id)


@contextmanager
def driving(
    cluster: Cluster, working: WorkingCopy, local_cpus: int, inputs: Sequence[Path] = ()
) -> Iterator[Driver]:
    """Connects, and checks the nodes. The caller holds the working copy's lock."""
    with connected(cluster.address, local_cpus):
        yield Driver(working, checked_nodes(working.path, inputs), cluster.n_shards)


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
