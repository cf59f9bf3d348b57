"""The memory, time and writes of whole commands, as the library grows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.libraries import CACHE, generated_file
from benchmarks.processes import Cost, bytes_in, cost_of

SMALL, LARGE = 30_000, 600_000
ADDED, RUNS_IN_A_ROW, QUESTIONS = 100, 20, 5


def table() -> list[dict[str, object]]:
    (small, _), (large, figures) = measured(SMALL), measured(LARGE)
    rows: list[dict[str, object]] = [
        {
            "command": name,
            "bytes for each further paper": (large[name].memory - small[name].memory)
            // (LARGE - SMALL),
            "ratio of times": large[name].seconds / small[name].seconds,
            **_in_units(small[name], "small"),
            **_in_units(large[name], "large"),
        }
        for name in small
    ]
    return [*rows, figures]


def measured(n_papers: int) -> tuple[dict[str, Cost], dict[str, object]]:
    """The first run that adds papers is timed. Later ones show what merges add to the writes."""
    file, later = generated_file(n_papers)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        state = Path(scratch, "state")
        costs = {"first load": cost_of("train", file, "--state", state)}
        size, runs = bytes_in(state), additions(state, later)
        costs[f"adding {ADDED}"] = first = next(runs)
        costs["similar"] = similar(state, n_papers)
        in_a_row = [first, *runs]
        costs["similar after them all"] = similar(state, n_papers)
    return costs, {
        "bytes on disk for each paper": size // n_papers,
        f"mean MB written by {RUNS_IN_A_ROW} runs that add {ADDED}": np.mean(
            [run.written / 1e6 for run in in_a_row]
        ),
        "the most": max(run.written for run in in_a_row) / 1e6,
        "their mean seconds": np.mean([run.seconds for run in in_a_row]),
        "their peak MB": max(run.memory for run in in_a_row) / 1e6,
    }


def additions(state: Path, later: list[bytes]) -> Iterator[Cost]:
    for start in range(0, RUNS_IN_A_ROW * ADDED, ADDED):
        (file := state.with_name("more.jsonl")).write_bytes(
            b"\n".join(later[start : start + ADDED])
        )
        yield cost_of("train", file, "--state", state)


def similar(state: Path, n_papers: int) -> Cost:
    """The median over a few papers, each asked by a process of its own."""
    numbers = np.random.default_rng(0).integers(n_papers, size=QUESTIONS)
    costs = [cost_of("similar", f"synthetic-{number}", "--state", state) for number in numbers]
    seconds, memory, written = np.median(costs, axis=0)
    return Cost(float(seconds), int(memory), int(written))


def _in_units(cost: Cost, size: str) -> dict[str, float]:
    return {
        f"{size} seconds": cost.seconds,
        f"{size} MB": cost.memory / 1e6,
        f"{size} MB written": cost.written / 1e6,
    }
