"""How many papers each sink is sent for each new one, and what its tolerance costs."""

import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks.libraries import records_in
from p2v_stream import P2V
from p2v_stream.library.ids import Status
from p2v_stream.library.recency import boosts
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from tests.services.deployment import Deployment, eventually, local_stack
from tests.services.sinks import Table, Topic

NEW_PAPERS, QUERIES, K = 300, 1000, 10
# Papers that arrive together, and the tolerance. Training and every sink settle after each group.
RUNS = (10, 0.001), (10, 0.01), (100, 0.001)


def writes(dated: Path):
    """The library's last papers arrive at a trainer that has all three sinks."""
    papers = records_in(dated)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        P2V(scratch / "library").train(papers[:-NEW_PAPERS])
        servers = stack.enter_context(local_stack(scratch / "stack"))
        for number, (together, tolerance) in enumerate(RUNS):
            (folder := scratch / str(number)).mkdir()
            with Deployment(servers, folder) as deployment:
                shutil.copytree(scratch / "library", deployment.state)
                table = Table(servers.postgresql(), deployment.namespace)
                figures = _run(deployment, table, papers[-NEW_PAPERS:], together, tolerance)
                yield {"papers together": together, "tolerance": tolerance} | figures


def _run(deployment, table, papers, together, tolerance) -> dict[str, object]:
    flags = "--sink", "kafka", "--sink", table.address, "--sink-tolerance", tolerance
    flags += "--state", deployment.state, "--no-vector-set"
    deployment.start("ingest")
    trainer = deployment.start("trainer", *flags)
    before = _once_settled(trainer, 0)
    for start in range(0, len(papers), together):
        deployment.publish(papers[start : start + together])
        after = _once_settled(trainer, min(start + together, len(papers)))
    trainer.stop()
    restarted = deployment.start("trainer", *flags)
    again = _once_settled(restarted, 0)
    restarted.stop()
    model = StateFolder(deployment.state).load(Settings()).engine
    return {
        **{f"{sink} writes a paper": (after[sink] - before[sink]) / len(papers) for sink in after},
        **{f"{sink} writes at a restart": int(again[sink]) for sink in ("kafka", "postgresql")},
        **{f"table's {name}": value for name, value in _agreement(model, table.papers()).items()},
        **{
            f"topic's {n}": value
            for n, value in _agreement(model, Topic(deployment).papers()).items()
        },
    }


def _once_settled(trainer, n_events: int) -> dict[str, float]:
    """Each sink's writes so far."""
    looks = []

    def has_settled() -> bool:
        sinks = "redis", "kafka", "postgresql"
        looks.append({sink: trainer.metric("p2v_sink_writes_total", sink=sink) for sink in sinks})
        waiting = "p2v_pairs_owed", "p2v_unpublished_seconds", "p2v_sink_lag_seconds"
        is_idle = trainer.metric("p2v_ready") and not any(map(trainer.metric, waiting))
        has_all = trainer.metric("p2v_trainer_events_total") == n_events
        return is_idle and has_all and looks[-3:] == [looks[-1]] * 3

    eventually(has_settled, 1800, pause=1)
    return looks[-1]


def _agreement(model, held: dict) -> dict[str, float]:
    """Of the sink's vectors, and of its ranking by cosine times boost, with the library's."""
    ids = model.library.ids
    rows = ids.having(Status.PAPER)
    papers = [held[ids.names[row]] for row in rows.tolist()]
    sent = np.array([paper["vector"] for paper in papers], np.float32)
    true, asked = model.published(rows), np.random.default_rng(0).choice(len(rows), QUERIES)

    def nearest(vectors, weights):
        scores = vectors[asked] @ vectors.T * np.asarray(weights, np.float32)
        scores[np.arange(QUERIES), asked] = -np.inf
        return np.argpartition(-scores, K)[:, :K]

    wanted = nearest(true, boosts(model.library, rows))
    found = nearest(sent, [paper["boost"] for paper in papers])
    return {
        "largest cosine distance": float(1 - np.einsum("ij,ij->i", sent, true).min()),
        f"recall@{K}": float((wanted[:, :, None] == found[:, None]).sum() / wanted.size),
    }
