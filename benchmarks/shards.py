"""What training a shard at a time costs in quality, time and memory."""

import ctypes
import math
import re
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.synthetic import synthetic_papers
from p2v_stream.evaluation.copies import HeldOutCopy
from p2v_stream.evaluation.tasks import later_cocitation
from p2v_stream.events.delta import to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.formats.reading import Reading
from p2v_stream.library.library import Library
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.objectives import TrainingData
from p2v_stream.model.shards import budget
from p2v_stream.settings import Settings


def quality(file: Path) -> list[dict[str, object]]:
    """Shards are forced on a small library by giving each less memory."""
    library, settings = Library(Settings().min_count), Settings(threads=1)
    library.apply(to_delta(entry.event) for entry in Reading(file))
    task = later_cocitation(library, seed=0)
    copy = HeldOutCopy(library, task.papers, task.links, settings)
    whole = task.score(copy.train(settings, feeding.quietly))
    results: list[dict[str, object]] = [{"shards": 1, task.measure: whole}]
    size = budget.Budget(copy._engine.samplers.data).of_all_rows
    for n_shards in (8, 32):
        with patch.object(budget, "SHARD_BYTES", math.ceil(size / n_shards / budget.OWN_SHARE)):
            score = task.score(copy.train(settings, feeding.quietly))
        results.append({"shards": n_shards, task.measure: score, "ratio": score / whole})
    return results


def cost(n_papers: int) -> dict[str, object]:
    """Of the SGNS after a start, on one thread. The memory is what that adds, on Linux."""
    engine = Engine(Settings(threads=1))
    feeding.load(engine, (to_delta(to_event(paper)) for paper in synthetic_papers(n_papers)))
    engine.start()
    while engine.starting:
        engine.train(feeding.SLICE)
    train, in_steps = TrainingData.train, []

    def timed(*arguments: object) -> object:
        started = time.process_time()
        pairs = train(*arguments)
        in_steps.append(time.process_time() - started)
        return pairs

    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, started = _peak_bytes(), time.process_time()
    with patch.object(TrainingData, "train", timed):
        feeding.settle(engine)
    return {
        "papers": n_papers,
        "shards": budget.Budget(engine.samplers.data).n_shards,
        "pairs": engine.pairs_trained.total(),
        "seconds of SGNS": sum(in_steps),
        "seconds of the rest": time.process_time() - started - sum(in_steps),
        "peak MB": (_peak_bytes() - before) / 1e6,
    }


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0])
