"""The services through faults, and through a long run."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.libraries import records_in
from benchmarks.live import MILLION, Live, a_million
from benchmarks.processes import bytes_in
from benchmarks.services import latencies
from tests.services.campaign import campaign

CAMPAIGN_PAPERS = 3000  # many faults have every sink filled again
SOAK_MINUTES, SOAK_RATE = 30, 25


def faults(file: Path, seed: int, n_faults: int) -> dict[str, object]:
    """Raises unless the library and every sink end as after a clean run."""
    with tempfile.TemporaryDirectory() as scratch, campaign(Path(scratch), seed) as running:
        struck, stats = running.run(records_in(file)[:CAMPAIGN_PAPERS], n_faults)
    return {**struck, **{name: stats[name] for name in ("papers", "citations", "rejected")}}


def soak() -> Iterator[dict[str, object]]:
    with a_million() as live:
        live.settle()
        yield from turning_over(live)


def turning_over(live: Live) -> Iterator[dict[str, object]]:
    """As many papers are deleted as arrive, so the library keeps its size."""
    per_minute, deployment = 60 * SOAK_RATE, live.deployment
    for minute in range(1, SOAK_MINUTES + 1):
        lines = live.next_papers(per_minute)
        oldest = range(MILLION - minute * per_minute, MILLION - (minute - 1) * per_minute)
        deletions = [{"id": f"synthetic-{number}", "deleted": True} for number in oldest]
        seconds = latencies(deployment, lines, SOAK_RATE, deletions)
        own, *followers = map(_own_memory, live.processes())
        yield {
            "minute": minute,
            "papers": live.n_papers(),
            "trainer's MB": own,
            "followers' MB": sum(followers),
            "folder's MB": bytes_in(deployment.state) / 1e6,
            "Redis's MB": deployment.redis.info("memory")["used_memory"] / 1e6,
            "longest lag, s": max(deployment.client.snapshot()["lags"].values()),
            "staleness, p99": live.trainer.metric("p2v_staleness", quantile="0.99"),
            "p99 ms": 1000 * np.quantile(seconds, 0.99),
            "worst ms": 1000 * max(seconds),
        }


def _own_memory(pid: int) -> float:
    """What is not a mapped file."""
    return int(re.findall(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000
