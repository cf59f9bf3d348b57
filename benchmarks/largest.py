"""Millions of papers: loaded, asked, and followed live."""

import json
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.libraries import CACHE, generated_file
from benchmarks.processes import Cost, PeakMemory, bytes_in, cost_of
from benchmarks.services import latencies
from tests.services.deployment import Deployment, eventually, local_stack
from tests.web.serving import served

RATE, SECONDS, CHECKPOINT_SECONDS = 5, 240, 100  # OpenAlex adds a few papers a second


def largest(n_papers: int) -> Iterator[dict[str, object]]:
    """The library has titles alone, and is made anew, as the run changes it."""
    file, later = generated_file(n_papers, abstracts=False)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        state = Path(scratch, "state")
        yield _shown("first load", cost_of("train", file, "--state", state))
        yield {"papers": n_papers, "GB on disk": bytes_in(state) / 1e9}
        yield from commands(state, later[:100])
        yield from live(state, later[100:])


def commands(state: Path, more: list[bytes]) -> Iterator[dict[str, object]]:
    """The first question of a kind builds its index, which later processes map."""
    paper, file = json.loads(more[0]), state.with_name("more.jsonl")
    file.write_bytes(b"\n".join(more))
    yield _shown("adding 100", cost_of("train", file, "--state", state))
    file.write_text(json.dumps({"title": paper["title"]}))
    for words in (
        ("similar", paper["id"]),
        ("search", paper["title"]),
        ("recommend", file),
        ("influence", paper["id"]),
        ("disambiguate", paper["authors"][0]),
    ):
        for turn in ("first", "second"):
            yield _shown(f"{turn} {words[0]}", cost_of(*words, "--state", state))


def live(state: Path, later: list[bytes]) -> Iterator[dict[str, object]]:
    """A server is asked all the while, and the trainer is still filling an empty Redis."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        local_stack(Path(scratch, "stack")) as stack,
        Deployment(stack, Path(scratch)) as deployment,
        served(state, Path(scratch, "served")) as server,
        ThreadPoolExecutor(1) as feeding,
    ):
        deployment.start("ingest").says("Reading")
        flags = "--checkpoint-seconds", CHECKPOINT_SECONDS, "--no-vector-set"
        started, trainer = (
            time.perf_counter(),
            deployment.start("trainer", "--state", state, *flags),
        )
        peaks = {"trainer": PeakMemory(trainer.pid), "server": PeakMemory(server.pid)}
        deployment.produce("papers", later[:1])
        eventually(lambda: deployment.client.vector(json.loads(later[0])["id"]) is not None, 900)
        yield {"seconds from the trainer's start to a vector": time.perf_counter() - started}

        arrivals, answers = later[1 : 1 + RATE * SECONDS], []
        vectors, rng = (
            feeding.submit(latencies, deployment, arrivals, RATE),
            np.random.default_rng(0),
        )
        while not vectors.done():
            asked, paper = time.perf_counter(), f"synthetic-{rng.integers(_number(later[0]))}"
            server.http.get("/api/v1/similar", params={"id": paper}).raise_for_status()
            answers.append(time.perf_counter() - asked)
            time.sleep(0.2)
        last = {"id": json.loads(arrivals[-1])["id"]}
        eventually(lambda: server.http.get("/api/v1/similar", params=last).is_success)
        for name, seconds in (("to a vector", vectors.result()), ("of `similar`", answers)):
            median, p99, worst = 1000 * np.quantile(seconds, [0.5, 0.99, 1])
            yield {"latency": name, "median ms": median, "p99 ms": p99, "worst ms": worst}
        yield {f"{name}'s peak MB": peak.bytes / 1e6 for name, peak in peaks.items()} | {
            "last checkpoint's seconds": trainer.metric("p2v_checkpoint_duration_seconds"),
            "keys in Redis": deployment.redis.dbsize(),
        }


def _number(line: bytes) -> int:
    return int(json.loads(line)["id"].removeprefix("synthetic-"))


def _shown(command: str, cost: Cost) -> dict[str, object]:
    sizes = {"peak MB": cost.memory / 1e6, "MB written": cost.written / 1e6}
    return {"command": command, "seconds": cost.seconds, **sizes}
