"""Reviewers for a real library's last papers, from the years before."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from benchmarks.libraries import records_in
from p2v_stream import P2V
from p2v_stream.answers.reviewers.affinity import Affinity
from p2v_stream.answers.reviewers.submissions import submissions_of
from p2v_stream.events.drafts import to_query
from p2v_stream.events.names import fold_name
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows

SIZE, PAPERS_EACH, JUDGED = 5000, 20, 1000


def on_a_real_library(file: Path) -> Iterator[dict[str, object]]:
    papers = sorted((p for p in records_in(file) if "published" in p), key=lambda p: p["published"])
    past, later = papers[:-SIZE], papers[-SIZE:]
    with tempfile.TemporaryDirectory() as scratch:
        library = P2V(state := Path(scratch) / "library")
        library.train(past)
        with library._snapshot() as snapshot:
            yield held_out_authors(snapshot, past, later[:JUDGED])
        yield from a_conference(state, past, later, Path(scratch))


def profiles_in(papers: list[dict]) -> dict[str, list[str]]:
    """Each name's latest papers. Those with most come first."""
    by_name = defaultdict(list)
    for paper in papers:
        for author in paper.get("authors", ()):
            by_name[fold_name(author["name"])].append(paper["id"])
    ranked = sorted(by_name, key=lambda name: -len(by_name[name]))
    return {name: by_name[name][-PAPERS_EACH:] for name in ranked if name}


def held_out_authors(snapshot: Snapshot, past: list[dict], later: list[dict]) -> dict[str, object]:
    """The mean reciprocal rank of a paper's own authors among all, from its text alone."""
    profiles = profiles_in(past)
    places = {name: place for place, name in enumerate(profiles)}
    texts = [to_query({"title": p.get("title"), "abstract": p.get("abstract")}) for p in later]
    asked = submissions_of(snapshot, texts)
    affinity = Affinity(snapshot, [as_rows([*map(snapshot.row_of, p)]) for p in profiles.values()])
    ranks = defaultdict(list)
    for paper, one in zip(later, asked, strict=True):
        names = {fold_name(author["name"]) for author in paper.get("authors", ())}
        own = [places[name] for name in names & places.keys()]
        parts = affinity.scores([one]), *affinity.cosines([one])
        for part, [row] in zip(("affinity", "mean", "nearest", "TF-IDF"), parts, strict=True):
            ranks[part] += rankdata(-row)[own].tolist()
    return {"people": len(profiles)} | {k: np.mean(1 / np.array(v)) for k, v in ranks.items()}


def a_conference(
    state: Path, past: list[dict], later: list[dict], scratch: Path
) -> Iterator[dict[str, object]]:
    """The whole command, on drafts. The loads leave no room to spare."""
    pool = [{"id": f"r{n}", "papers": own} for n, own in enumerate(profiles_in(past).values())]
    command = [Path(sys.executable).with_name("p2v"), "reviewers", "--state", state, "--json"]
    for name, records in {"pool": pool[:SIZE], "drafts": later}.items():
        (path := scratch / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
        command += [f"--{name}", path]
    jobs = {
        "ranking": [],
        "assignment and affinities": ["--assign", "3", "--affinities", scratch / "affinities.csv"],
    }
    for job, flags in jobs.items():
        start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*command, *flags], check=True, stdout=subprocess.DEVNULL)
        seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        yield {
            "job": f"{job}, {len(later):,} by {len(pool[:SIZE]):,}",
            "seconds": seconds,
            "processor seconds": sum(after[:2]) - sum(before[:2]),
            "MB": after.ru_maxrss // 1024,
        }
