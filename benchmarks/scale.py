"""What a batch costs, and what a paper weighs, as the library grows."""

import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.libraries import as_deltas, generated
from p2v_stream.formats.synthetic import synthetic_papers
from p2v_stream.model.feeding import SLICE
from p2v_stream.settings import Settings
from tests.helpers import P2V_COMMAND

BATCH = 1000
SMALL, LARGE = 30_000, 1_000_000


def _resident() -> int:
    """Bytes, on Linux."""
    found = re.search(r"VmRSS:\s+(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(found[1]) if found else 0


def batch_cost() -> list[dict[str, object]]:
    """Batches alternate between the libraries. The large one takes enough of them to include a
    rebuild of its samplers, and the small one is reloaded so that it stays small.
    """
    (small, small_later), (large, large_later) = generated(SMALL), generated(LARGE)
    settings = Settings(threads=1)
    engines = {LARGE: large.load(settings).engine}
    seconds: dict[int, list[tuple[float, float]]] = {SMALL: [], LARGE: []}
    for number in range(40):
        if number % 4 == 0:
            engines[SMALL] = small.load(settings).engine
        for size, later, at in ((SMALL, small_later, number % 4), (LARGE, large_later, number)):
            engine, deltas = engines[size], as_deltas(later[at * BATCH : (at + 1) * BATCH])
            started = time.perf_counter()
            engine.published(engine.apply(deltas).arrived)
            published = time.perf_counter()
            while engine.schedule.owed:
                engine.train(SLICE)
            seconds[size].append((published - started, time.perf_counter() - started))

    to_vectors, whole = np.mean(seconds[LARGE], axis=0) / np.mean(seconds[SMALL], axis=0)
    return [
        *(
            {"papers": size, "ms to vectors": 1000 * first, "ms with training": 1000 * second}
            for size in seconds
            for first, second in [np.mean(seconds[size], axis=0)]
        ),
        {"ratio to vectors": to_vectors, "ratio with training": whole},
    ]


def memory() -> dict[str, object]:
    """What a process gains by loading the large library, taking ten batches and training."""
    folder, later = generated(LARGE)
    before = _resident()
    engine = folder.load(Settings(threads=1)).engine
    for start in range(0, 10 * BATCH, BATCH):
        engine.apply(as_deltas(later[start : start + BATCH]))
        engine.train(SLICE)
    engine.samplers.rebuild()
    return {"resident bytes a paper": (_resident() - before) // engine.library.ids.n_papers}


def growth() -> list[dict[str, object]]:
    """The processor time and peak memory of `p2v train`, at a fifth of the default effort."""
    results = []
    for size in (SMALL, 10 * SMALL):
        with tempfile.TemporaryDirectory() as scratch:
            with (file := Path(scratch, "papers.jsonl")).open("w") as lines:
                lines.writelines(json.dumps(paper) + "\n" for paper in synthetic_papers(size))
            flags = "--state", Path(scratch, "state"), "--threads", "1", "--effort", "0.2"
            with subprocess.Popen([P2V_COMMAND, "train", file, *flags]) as process:
                _, status, used = os.wait4(process.pid, 0)
            if status:
                raise ChildProcessError("p2v train failed")
        seconds = used.ru_utime + used.ru_stime
        results.append({"papers": size, "seconds": seconds, "peak MB": used.ru_maxrss / 1000})
    small, large = results
    return [*results, {f"ratio of {name}": large[name] / small[name] for name in small}]
