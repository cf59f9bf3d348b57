"""Real papers with only a title, through Kafka into Redis."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.libraries import records_in
from p2v_stream import P2V
from tests.services.deployment import Deployment, eventually, local_stack

SENT, NEAREST, FEWEST_REFERENCES = 1000, 20, 5


def on_subject(file: Path) -> dict[str, object]:
    """The library ends before its last whole year, and the papers sent are the next ones."""
    papers = [paper for paper in records_in(file) if "published" in paper]
    year = str(int(max(paper["published"] for paper in papers)[:4]) - 1)
    past = [paper for paper in papers if paper["published"] < year]
    ids = np.array([paper["id"] for paper in past])
    held = set(ids.tolist())
    past = [p | {"references": sorted(held.intersection(p.get("references", ())))} for p in past]
    later = [(p, held.intersection(p.get("references", ()))) for p in papers if p["id"] not in held]
    later = [(paper, cited) for paper, cited in later if len(cited) >= FEWEST_REFERENCES][:SENT]
    with (
        tempfile.TemporaryDirectory() as scratch,
        local_stack(Path(scratch)) as servers,
        Deployment(servers, Path(scratch)) as deployment,
    ):
        P2V(deployment.state).train(past)
        deployment.start("ingest")
        deployment.start("trainer", "--state", deployment.state)
        deployment.wait_for_snapshot(len(past))
        deployment.publish([{"id": paper["id"], "title": paper["title"]} for paper, _ in later])
        sent, client = [paper["id"] for paper, _ in later], deployment.client
        eventually(lambda: all(vector is not None for vector in client.vectors(sent)))
        cosines = np.array(client.vectors(sent)) @ np.array(client.vectors(ids.tolist())).T
    nearest = ids[np.argpartition(-cosines, NEAREST)[:, :NEAREST]].tolist()
    shares = [
        len(cited & {*row}) / len(cited) for (_, cited), row in zip(later, nearest, strict=True)
    ]
    return {
        "references among the nearest": np.mean(shares),
        "by chance": NEAREST / len(past),
        "papers with at least one": np.mean(np.array(shares) > 0),
    }
