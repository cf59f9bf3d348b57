"""The time, memory and traffic of training on Ray. It needs Linux and two cores."""

import gc
import os
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count, islice
from multiprocessing import get_context
from pathlib import Path
from threading import Event, Thread
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.libraries import CACHE, generated_file
from benchmarks.processes import bytes_in
from p2v_stream import P2V
from p2v_stream.cluster import workers
from p2v_stream.model.engine import Engine
from p2v_stream.model.shards.exchange import Assignment, train_assignment
from p2v_stream.settings import Settings
from p2v_stream.state.reading import ReadOnlyFolder
from p2v_stream.storage.arrays import as_rows
from tests.cluster.ray_cluster import ray_cluster

SHARDS, PAPERS_IN_A_FILE = 16, 20_000
SAMPLE_SECONDS = 0.1


def two_nodes_over_one(n_papers: int) -> Iterator[dict[str, object]]:
    """A node is one core. The driver shares the first node's, as it runs on that machine."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        files, seconds = _split(generated_file(n_papers)[0], Path(scratch, "files")), {}
        for n_nodes in (2, 1):
            state = Path(scratch, f"state-{n_nodes}")
            seconds[n_nodes], figures = _in_a_process(_run, files, state, n_nodes)
            yield {"nodes": n_nodes, "GB on disk": bytes_in(state) / 1e9, **figures}
        for stage in seconds[1]:
            (one, _), (two, of_driver) = seconds[1][stage], seconds[2][stage]
            times = {"seconds on one": one, "on two": two, "the driver's CPU": of_driver}
            yield {"stage": stage, **times, "ratio": one / two}
        yield _in_a_process(_one_shard, state)


def _run(files: Path, state: Path, n_nodes: int) -> tuple[dict, dict[str, object]]:
    """Each stage's seconds and the driver's CPU seconds, and other figures."""
    gc.set_threshold(100_000)  # as the command does
    ends, received = {}, Counter[str]()

    def ending(stage: str) -> None:
        ends[stage] = np.array([time.perf_counter(), time.process_time()])

    def after(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *given: (method(*given), ending(stage))[0]

    with ray_cluster(n_nodes, pinned=True) as cluster:
        cluster.join()
        os.sched_setaffinity(0, {0})

        def measured(run: object, get: Callable[..., Any] = workers.result_of) -> object:
            if hasattr(update := get(run), "word_moves"):
                received["papers"] += sum(table.nbytes for table in update.papers)
                received["words"] += sum(table.nbytes for table in update.word_moves)
                received["shards"] += 1
            return update

        with (
            _peaks(cluster.workers) as of_workers,
            _peaks(lambda: [os.getpid()]) as of_driver,
            patch.object(workers, "result_of", measured),
            patch.object(Engine, "propagate_on", after("Propagation", Engine.propagate_on)),
        ):
            ending("")
            options = {"ray": cluster.address, "shards": SHARDS}
            P2V(state).train(files, batch=True, progress=lambda stage, *_: ending(stage), **options)
            ending("Indexing")
    order = "", "Reading", "Linking texts", "Propagation", "Training", "Indexing"
    seconds = dict(zip(order[1:], np.diff([ends[stage] for stage in order], axis=0), strict=True))
    seconds["all"] = sum(seconds.values())
    seconds["all but reading"] = seconds["all"] - seconds["Reading"]
    n_rounds = received["shards"] // SHARDS
    return seconds, {
        "rounds": n_rounds,
        **{
            f"MB of {kind} a round": received[kind] / n_rounds / 1e6 for kind in ("papers", "words")
        },
        **{f"a worker's {name}": size for name, size in of_workers.items()},
        **{f"the driver's {name}": size for name, size in of_driver.items()},
    }


def _one_shard(state: Path) -> dict[str, object]:
    """The same task in one process, with the whole library as its shard."""
    with _peaks(lambda: [os.getpid()]) as peaks:
        model = ReadOnlyFolder(state).read(Settings(threads=1)).model
        rows = as_rows(np.arange(len(model.library.ids)))
        train_assignment(model, Assignment(rows, 1, [(10 * len(rows), 0.01)], 0))
    return {f"with one shard, {name}": size for name, size in peaks.items()}


@contextmanager
def _peaks(pids: Callable[[], Any]) -> Iterator[Counter[str]]:
    """The most that any of the processes held. Shared memory is Ray's store of objects."""
    peaks, done = Counter[str](), Event()

    def sample() -> None:
        for turn in count():
            if turn % 20 == 0:  # finding them is slow
                watched = pids()
            for pid in watched:
                with suppress(OSError, KeyError):
                    found = re.findall(
                        r"Rss(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()
                    )
                    sizes = {kind: int(size) * 1024 / 1e6 for kind, size in found}
                    for name, size in {
                        "own MB": sizes["Anon"],
                        "MB with shared memory": sizes["Anon"] + sizes["Shmem"],
                        "MB with mapped files": sum(sizes.values()),
                    }.items():
                        peaks[name] = max(peaks[name], size)
            if done.wait(SAMPLE_SECONDS):
                return

    (thread := Thread(target=sample)).start()
    try:
        yield peaks
    finally:
        done.set()
        thread.join()


def _split(file: Path, folder: Path) -> Path:
    folder.mkdir()
    with file.open("rb") as lines:
        for number, some in enumerate(iter(lambda: list(islice(lines, PAPERS_IN_A_FILE)), [])):
            (folder / f"{number:05}.jsonl").write_bytes(b"".join(some))
    return folder


def _in_a_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
