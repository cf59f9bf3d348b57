"""Passes over a library as Ray tasks. Each worker maps the working copy's last checkpoint."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import ray
from threadpoolctl import threadpool_limits

from p2v_stream.cluster.nodes import Nodes, release
from p2v_stream.cluster.tasks import RETRIES, ahead, result_of
from p2v_stream.errors import P2VError
from p2v_stream.model.model import Model
from p2v_stream.model.shards.shard import TableCopy
from p2v_stream.model.tables import Table
from p2v_stream.model.workers import Result
from p2v_stream.settings import Settings
from p2v_stream.state.reading import ReadOnlyFolder
from p2v_stream.storage.array_file import read_arrays, write_arrays
from p2v_stream.storage.arrays import Rows, as_rows

MOST_ROWS_IN_A_TASK = 1 << 14  # a second or two of work, and a result of some megabytes
TASKS_PER_CPU = 4  # at least, so that the last ones end together


class Checkpoint(NamedTuple):
    folder: Path
    number: int
    job: str
    release: str


class TableFile(NamedTuple):
    """A table that is not in the checkpoint."""

    path: Path
    dimension: int

    def mapped(self) -> TableCopy:
        padded = read_arrays(self.path).arrays["padded"]
        return TableCopy(padded, np.empty(0, np.float32), self.dimension)


class RayWorkers:
    """The cluster, for one checkpoint. Only parts and results go through Ray."""

    def __init__(self, nodes: Nodes, folder: ReadOnlyFolder, job: str) -> None:
        self._nodes = nodes
        self._checkpoint = Checkpoint(folder.path.absolute(), folder.newest, job, release())

    def map(
        self, task: Callable[..., Result], parts: Iterable[object], memory: int
    ) -> Iterator[Result]:
        remote = _run.options(memory=memory) if memory else _run
        runs = (remote.remote(self._checkpoint, task, part) for part in parts)
        return map(result_of, ahead(runs, 2 * self._nodes.n_cpus))

    def over_rows(
        self, task: Callable[..., Result], n_rows: int, block: int, *shared: object
    ) -> Iterator[tuple[Rows, Result]]:
        wanted = min(n_rows // (TASKS_PER_CPU * self._nodes.n_cpus), MOST_ROWS_IN_A_TASK)
        size = block * max(wanted // block, 1)
        with ExitStack() as files:
            sent = [self._written(one, files) if isinstance(one, Table) else one for one in shared]
            starts = (range(at, min(at + size, n_rows), block) for at in range(0, n_rows, size))
            for results in self.map(_over_blocks, ((task, some, sent) for some in starts), 0):
                yield from results

    def _written(self, table: Table, files: ExitStack) -> TableFile:
        path = self._checkpoint.folder / f"table-{uuid.uuid4().hex}"
        files.callback(path.unlink, missing_ok=True)
        with path.open("w+b") as file:
            write_arrays(file, {"padded": table.padded})
        return TableFile(path, table.dimension)


@ray.remote(num_cpus=1, max_retries=RETRIES)
def _run(checkpoint: Checkpoint, task: Callable[..., Any], part: object) -> Any:
    try:
        return task(_model(checkpoint), part)
    except P2VError as error:
        raise P2VError(str(error)) from None  # its subclasses cannot be unpickled


@lru_cache(maxsize=1)
def _model(checkpoint: Checkpoint) -> Model:
    if checkpoint.release != release():  # its node may have joined since they were checked
        raise P2VError(f"A worker has p2v-stream {release()}, not {checkpoint.release}.")
    threadpool_limits(1)
    folder = ReadOnlyFolder(checkpoint.folder)
    return folder.read_checkpoint(checkpoint.number, Settings(threads=1)).model


def _over_blocks(
    model: Model, part: tuple[Callable[..., Result], range, list[object]]
) -> list[tuple[Rows, Result]]:
    task, starts, sent = part
    shared = [one.mapped() if isinstance(one, TableFile) else one for one in sent]
    blocks = (as_rows(np.arange(at, min(at + starts.step, starts.stop))) for at in starts)
    return [(rows, task(model, rows, *shared)) for rows in blocks]
