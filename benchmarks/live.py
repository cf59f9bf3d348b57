"""What the live service costs for each paper, and how soon each follower has it.

Everything runs at its defaults, with one ingest worker and the vector set on.
"""

import json
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.libraries import generated, records_in
from benchmarks.services import bare_relay, latencies, percentiles
from benchmarks.title_library import title_lines
from p2v_stream import P2V
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.interests import Interest, InterestFile
from tests.services.deployment import Deployment, Stack, eventually, local_stack, status_of

SMALL, BEFORE_FEEDS, MILLION = 2900, 21_900, 1_000_000
TRICKLED, TRICKLE_SECONDS = 10, 3  # papers, and the time that each gets
INTERESTS, SEEDS = 10_000, 5
ALERTS_A_PAPER = 15
OUTAGE_SECONDS = 60

Figures = Iterator[dict[str, object]]


class Live:
    """The running services, and the papers that have yet to arrive."""

    def __init__(self, stack: Stack, deployment: Deployment, later: Iterator[bytes]) -> None:
        self.stack, self.deployment, self._later = stack, deployment, later
        deployment.start("ingest").says("Reading")
        self.start_trainer()

    def start_trainer(self) -> None:
        self.trainer = self.deployment.start("trainer", "--state", self.deployment.state)
        eventually(lambda: "Publishing" in self.trainer.log(), 3600)

    def next_papers(self, count: int) -> list[bytes]:
        return list(islice(self._later, count))

    def feed(self, rate: float, seconds: float, **options: object) -> list[float]:
        return latencies(self.deployment, self.next_papers(int(rate * seconds)), rate, **options)

    def settle(self) -> None:
        """Until nothing is owed, and no follower writes any more."""
        waiting, writes = ("p2v_pairs_owed", "p2v_sink_lag_seconds", "p2v_unpublished_seconds"), []

        def is_idle() -> bool:
            writes.append(self.trainer.metric("p2v_sink_writes_total"))
            return writes[-4:] == writes[-1:] * 4 and not any(map(self.trainer.metric, waiting))

        eventually(is_idle, 4 * 3600, pause=1)

    def processes(self) -> list[int]:
        return [self.trainer.pid, *self.trainer.followers().values()]

    def spent(self) -> np.ndarray:
        """So far: CPU seconds of the trainer and its followers, and bytes sent to Redis."""
        ticks = sum(int(count) for pid in self.processes() for count in status_of(pid)[11:13])
        sent = self.deployment.redis.info("stats")["total_net_input_bytes"]
        return np.array([ticks / os.sysconf("SC_CLK_TCK"), sent])

    def n_papers(self) -> int:
        return int(self.trainer.metric("p2v_library_size", of="papers"))


@contextmanager
def running(library: Path, later: Iterator[bytes]) -> Iterator[Live]:
    """On a copy of the library, with servers of its own."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        local_stack(Path(scratch, "stack")) as stack,
        Deployment(stack, Path(scratch)) as deployment,
    ):
        shutil.copytree(library, deployment.state)
        yield Live(stack, deployment, later)


@contextmanager
def a_million() -> Iterator[Live]:
    folder, _ = generated(MILLION, abstracts=False)
    later = [line.encode() for line in islice(title_lines(MILLION + 200_000), MILLION, None)]
    with running(folder.path, iter(later)) as live:
        yield live


def on_a_real_library(dated: Path) -> Figures:
    """Its papers arrive in order, so it has about 29,000 for the second trickle."""
    papers = records_in(dated)
    for size in (SMALL, BEFORE_FEEDS):
        with tempfile.TemporaryDirectory() as scratch:
            P2V(scratch).train(papers[:size])
            later = (json.dumps(paper).encode() for paper in papers[size:])
            with running(Path(scratch), later) as live:
                yield from [trickle(live)] if size == SMALL else _feeds(live)


def _feeds(live: Live) -> Figures:
    live.settle()
    relay = _relay(live, 250)
    live.feed(100, 3)  # until all is warm
    for rate, seconds in ((6, 25), (50, 25)):
        live.settle()
        to_set = live.feed(rate, seconds, to_vector_set=True)
        yield {"to the vector set at": rate, **percentiles(to_set), **staleness(live)}
    live.settle()
    yield _over_relay(250, live.feed(250, 20), relay) | staleness(live)
    yield trickle(live)
    add_interests(live)
    yield alerts(live, 50, 18)


def at_a_million() -> Figures:
    with a_million() as live:
        yield first_fill(live)
        yield from large_library(live)


def large_library(live: Live) -> Figures:
    yield trickle(live)
    yield restart(live)
    yield outage(live)
    add_interests(live)
    yield through_checkpoints(live)


def trickle(live: Live) -> dict[str, object]:
    """One paper at a time, less the cost of as long a time with none.

    The mean may hold a refit of the forecast, which comes once in every 2% of growth.
    """
    live.feed(1, 1)
    live.settle()
    start = live.spent()
    time.sleep(TRICKLED * TRICKLE_SECONDS / 2)
    spent = [live.spent()]
    idle = (spent[0] - start) / (TRICKLED / 2)
    for line in live.next_papers(TRICKLED):
        live.deployment.produce("papers", [line])
        time.sleep(TRICKLE_SECONDS)
        spent.append(live.spent())
    seconds, sent = (np.diff(spent, axis=0) - idle).T
    return {
        "trickle at": live.n_papers(),
        "CPU seconds a paper, median": np.median(seconds),
        "their mean": seconds.mean(),
        "KB to Redis a paper, median": np.median(sent) / 1000,
        "the mean KB": sent.mean() / 1000,
        "idle share of a core": idle[0] / TRICKLE_SECONDS,
    }


def staleness(live: Live) -> dict[str, object]:
    """Of every paper, as the feed ends: the cosine distance from Redis's vector to the trained one.

    A purge has the trainer save, so that its trained vectors can be read.
    """
    folder, deployment = StateFolder(live.deployment.state), live.deployment
    before = folder.newest
    folder.purge_request.touch()
    with _followers_paused(live):
        eventually(lambda: folder.newest > before)
        model = folder.read_checkpoint(folder.newest, Settings()).model
        rows = np.flatnonzero(model.table.holds(np.arange(len(model.library.ids)))).astype(np.int32)
        rows = rows[:: len(rows) // 30_000 + 1].copy()
        held = deployment.client.vectors(model.library.ids.names[row] for row in rows.tolist())
    distances = 1 - np.einsum("ij,ij->i", np.array(held), model.trained(rows))
    median, p99, worst = np.quantile(distances, [0.5, 0.99, 1])
    return {"staleness, median": median, "p99": p99, "worst": worst}


@contextmanager
def _followers_paused(live: Live) -> Iterator[None]:
    followers = live.trainer.followers().values()
    for pid in followers:
        os.kill(pid, signal.SIGSTOP)
    yield
    for pid in followers:
        os.kill(pid, signal.SIGCONT)


def first_fill(live: Live) -> dict[str, object]:
    """It must come first. The authors' hashes and the vector set are being written meanwhile."""
    started, redis = time.perf_counter(), live.deployment.redis
    n_papers = eventually(live.deployment.client.snapshot, 3600)["papers"]
    seconds, n_keys = time.perf_counter() - started, redis.dbsize()
    live.settle()
    all_seconds, vector = time.perf_counter() - started, bytes(400)
    fields = {"vector": vector, "version": 1 << 40, "space": "0" * 12, "boost": "1.0", "blank": 0}
    started = time.perf_counter()
    for first in range(0, n_papers, 1000):
        pipeline = redis.pipeline(transaction=False)
        for number in range(first, first + 1000):
            pipeline.hset(f"bare:paper:synthetic-{number}", mapping=fields)
        pipeline.execute()
    bare = time.perf_counter() - started
    for first in range(0, n_papers, 1000):
        redis.unlink(*(f"bare:paper:synthetic-{n}" for n in range(first, first + 1000)))
    return {
        "seconds to fill the hashes": seconds,
        "keys": n_keys,
        "over a bare client's": seconds / bare,
        "seconds until the vector set is filled too": all_seconds,
    }


def restart(live: Live) -> dict[str, object]:
    """The trainer is killed, and 100 papers arrive before it is back."""
    live.settle()
    live.trainer.kill()
    live.trainer.wait()
    live.deployment.produce("papers", live.next_papers(100))
    before, started = _commands(live), time.perf_counter()
    live.start_trainer()
    live.feed(1, 1, to_vector_set=True)
    seconds = time.perf_counter() - started
    live.settle()
    return {
        "restart, seconds to the vector set": seconds,
        "Redis commands": _commands(live) - before,
    }


def outage(live: Live) -> dict[str, object]:
    """Redis answers nobody for a minute, in which five papers arrive each second."""
    before, server = _commands(live), live.deployment.redis.info()["process_id"]
    os.kill(server, signal.SIGSTOP)
    for _ in range(OUTAGE_SECONDS):
        live.deployment.produce("papers", live.next_papers(5))
        time.sleep(1)
    os.kill(server, signal.SIGCONT)
    started = time.perf_counter()
    eventually(lambda: live.trainer.metric("p2v_sink_lag_seconds") == 0, 3600)
    seconds = time.perf_counter() - started
    live.settle()
    return {"outage, seconds to catch up": seconds, "Redis commands": _commands(live) - before}


def _commands(live: Live) -> int:
    return live.deployment.redis.info("stats")["total_commands_processed"]


def through_checkpoints(live: Live, rate: int = 50, seconds: int = 320) -> dict[str, object]:
    relay, before = _relay(live, rate), StateFolder(live.deployment.state).newest
    figures = _over_relay(rate, live.feed(rate, seconds), relay)
    n_saved = StateFolder(live.deployment.state).newest - before
    return figures | {"checkpoints": n_saved} | staleness(live)


def _relay(live: Live, rate: int) -> float:
    return float(np.quantile(bare_relay(live.stack, rate), 0.99))


def _over_relay(rate: int, seconds: list[float], relay: float) -> dict[str, object]:
    ratio = np.quantile(seconds, 0.99) / relay
    return {"to a vector at": rate, **percentiles(seconds), "p99 over the relay's": ratio}


def add_interests(live: Live) -> None:
    """Each has some papers of one author as its seeds."""
    deployment = live.deployment
    library = StateFolder(deployment.state).read(Settings()).model.library
    authors, present = np.flatnonzero(library.authors.papers.lengths()), library.dates.span()[1]
    a_week = library.dates.count(present - 364, present) / 52
    common = {
        "per_week": ALERTS_A_PAPER * a_week / INTERESTS,
        "arrivals": len(library.arrivals.values),
    }
    interests = []
    for number, author in enumerate(np.random.default_rng(0).choice(authors, INTERESTS).tolist()):
        seeds = [library.ids.names[row] for row in library.authors.papers[author][-SEEDS:]]
        interests.append(Interest(name=str(number), papers=seeds, **common))
    with deployment.admin() as admin:  # so that an alert's time is when the broker had it
        stamped = {"num_partitions": 1, "configs": {"message.timestamp.type": "LogAppendTime"}}
        admin.create_topics({f"{deployment.namespace}.alerts": stamped})
    InterestFile(deployment.state).add(*interests)
    live.feed(5, 2)  # the follower prepares the interests first
    eventually(lambda: live.trainer.metric("p2v_sink_writes_total", sink="alerts"), 600)
    live.settle()


def alerts(live: Live, rate: int, seconds: int) -> dict[str, object]:
    """From the sending of each paper to each of its alerts."""
    deployment, lines = live.deployment, live.next_papers(rate * seconds)
    latencies(deployment, lines, rate)
    live.settle()
    sent = {one.key.decode(): one.timestamp for one in deployment.consume("papers") if one.key}
    ids = {json.loads(line)["id"] for line in lines}
    found = ((json.loads(one.value)["id"], one.timestamp) for one in deployment.consume("alerts"))
    delays = [(moment - sent[paper]) / 1000 for paper, moment in found if paper in ids]
    return {"alerts at": rate, "a paper": len(delays) / len(lines), **percentiles(delays)}
