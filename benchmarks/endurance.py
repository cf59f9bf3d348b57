"""The services through faults, through a long run, and through a restart of a large library."""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.libraries import generated, records_in
from benchmarks.services import latencies
from p2v_stream import P2V
from p2v_stream.formats.synthetic import synthetic_papers
from p2v_stream.state.checkpoint import read_manifest
from tests.services.campaign import Campaign
from tests.services.deployment import Deployment, Stack, eventually, local_stack

SOAK_MINUTES, SOAK_PAPERS, SOAK_RATE = 21, 10_000, 25


@contextmanager
def _deployed(proxied: bool = False) -> Iterator[tuple[Stack, Deployment]]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        local_stack(Path(scratch, "stack"), proxied) as stack,
        Deployment(stack, Path(scratch)) as deployment,
    ):
        try:
            yield stack, deployment
        except AssertionError:
            print(deployment.logs())
            raise


def faults(file: Path, seed: int, n_faults: int) -> dict[str, object]:
    """Raises unless the library and Redis's keys end as after a clean run."""
    papers = records_in(file)
    with _deployed(proxied=True) as (stack, deployment):
        with closing(Campaign(deployment, stack, seed)) as campaign:
            struck = campaign.run(papers, n_faults)
        stats = P2V(deployment.state).stats()
    return {**struck, **{name: stats[name] for name in ("papers", "citations", "rejected")}}


def soak() -> list[dict[str, object]]:
    """Each minute's papers replace the oldest, so the library turns over three times."""
    per_minute = 60 * SOAK_RATE
    papers = _citing_lately(synthetic_papers(SOAK_PAPERS + SOAK_MINUTES * per_minute))
    with _deployed() as (_, deployment):
        P2V(deployment.state).train(islice(papers, SOAK_PAPERS))
        deployment.start("ingest").says("Reading")
        trainer = deployment.start(
            "trainer", "--state", deployment.state, "--checkpoint-seconds", 30
        )
        deployment.wait_for_snapshot(SOAK_PAPERS)
        minutes = []
        for minute in range(SOAK_MINUTES):
            lines = [json.dumps(paper).encode() for paper in islice(papers, per_minute)]
            oldest = range(minute * per_minute, (minute + 1) * per_minute)
            deletions = [{"id": f"synthetic-{number}", "deleted": True} for number in oldest]
            seconds = latencies(deployment, lines, SOAK_RATE, deletions)
            status = Path(f"/proc/{trainer.pid}/status").read_text()
            norms = {"rows": "papers", "table": "input", "frequency": "rare", "quantile": "0.5"}
            minutes.append(
                {
                    "minute": minute + 1,
                    "papers": int(trainer.metric("p2v_library_size", of="papers")),
                    "resident MB": int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1000,
                    "checkpoint MB": _checkpoint_bytes(deployment.state) / 1e6,
                    "Redis MB": deployment.redis.info("memory")["used_memory"] / 1e6,
                    "rare norm": trainer.metric("p2v_vector_norm", **norms),
                    "median ms": 1000 * np.median(seconds),
                    "p99 ms": 1000 * np.quantile(seconds, 0.99),
                }
            )
    return minutes[::2]


def _citing_lately(papers: Iterator[dict]) -> Iterator[dict]:
    """Links to a deleted paper are kept, so a library is level only if those end too."""
    for number, paper in enumerate(papers):
        cited = (int(name.removeprefix("synthetic-")) for name in paper["references"])
        later = {max(n, number - 1 - (number - n) % SOAK_PAPERS) for n in cited}
        yield paper | {"references": [f"synthetic-{n}" for n in sorted(later)]}


def _checkpoint_bytes(state: Path) -> int:
    contents = read_manifest(max(state.glob("checkpoint-*[0-9]"))).contents
    return sum(file.size for file in contents.blocks())


def restart() -> dict[str, object]:
    """From starting the trainer on 600,000 papers until a new paper's vector can be read.

    The second start follows a kill, and has a long journal to replay.
    """
    folder, later = generated(600_000)
    with _deployed() as (_, deployment):
        shutil.copytree(folder.path, deployment.state)
        deployment.start("ingest").says("Reading")

        def seconds_to_vector(line: bytes) -> tuple[float, object]:
            deployment.produce("papers", [line])
            started, trainer = (
                time.perf_counter(),
                deployment.start("trainer", "--state", deployment.state),
            )
            eventually(lambda: deployment.client.vector(json.loads(line)["id"]) is not None, 300)
            return time.perf_counter() - started, trainer

        clean, trainer = seconds_to_vector(later[0])
        deployment.produce("papers", later[1:20_000])
        eventually(lambda: trainer.metric("p2v_trainer_events_total") == 20_000, 600, pause=1)
        trainer.kill()
        killed, _ = seconds_to_vector(later[20_000])
    return {"seconds after a clean stop": clean, "after a kill, with 20,000 to replay": killed}
