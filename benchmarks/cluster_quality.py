"""What training on Ray, and a rebuild, do to a real library's vectors."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.libraries import records_in
from p2v_stream import P2V
from tests.cluster.ray_cluster import ray_cluster

SHARDS, SEEDS = 8, 3
QUERIES, FEWEST_ANSWERS = 2000, 5
RUNS_IN_A_YEAR = 12


class Timeline:
    """A library cut before its last whole year. Later papers say what is right."""

    def __init__(self, file: Path) -> None:
        papers = [paper for paper in records_in(file) if "published" in paper]
        year = int(max(paper["published"] for paper in papers)[:4]) - 1
        past = [paper for paper in papers if paper["published"] < str(year)]
        self._rows = rows = {paper["id"]: row for row, paper in enumerate(past)}
        self.past = [
            paper | {"references": [r for r in paper.get("references", ()) if rows.get(r, n) < n]}
            for n, paper in enumerate(past)
        ]
        self.last_year = sum(paper["published"] < str(year - 1) for paper in past)
        self._later = [paper for paper in papers if paper["id"] not in rows]
        self._cited = sparse.lil_array((len(self._later), len(past)))
        for n, paper in enumerate(self._later):
            self._cited[n, [rows[r] for r in paper.get("references", ()) if r in rows]] = 1
        self._cited = self._cited.tocsr()
        together = self._cited.T @ self._cited
        self._together = (together - sparse.diags_array(together.diagonal())).tocsr() >= 2

    def vectors(self, library: P2V) -> np.ndarray:
        ids, vectors = library.vectors()
        return vectors[np.argsort([self._rows[name] for name in ids])]

    def precision(self, library: P2V) -> float:
        """The share of a paper's ten nearest that two later papers cite together with it."""
        vectors, queries = self.vectors(library), _queries(self._together)
        cosines = vectors[queries] @ vectors.T
        cosines[np.arange(len(queries)), queries] = -1
        return _hits(cosines, self._together[queries], 10).mean() / 10

    def first_vectors(self, library: P2V) -> float:
        """The share of a later paper's references among the 20 nearest to its text's vector."""
        queries, fields = _queries(self._cited), ("id", "title", "abstract")
        drafts = [{name: self._later[n].get(name) for name in fields} for n in queries]
        cosines, truth = (
            library.infer(drafts).vectors @ self.vectors(library).T,
            self._cited[queries],
        )
        return np.mean(_hits(cosines, truth, 20) / truth.sum(axis=1))

    def stream_last_year(self, library: P2V) -> None:
        for some in np.array_split(self.past[self.last_year :], RUNS_IN_A_YEAR):
            library.train(some.tolist())


def against_one_process(file: Path) -> Iterator[dict[str, object]]:
    """Means over a few seeds, on a real cluster of two nodes."""
    timeline, scores = Timeline(file), []
    with ray_cluster(n_nodes=2) as cluster:
        cluster.join()
        for options in ({}, {"ray": cluster.address, "shards": SHARDS}):
            scores.append(np.mean([_scores(timeline, seed, options) for seed in range(SEEDS)], 0))
    names = "precision@10", "first vectors", "precision@10 after a year", "first vectors after it"
    for name, alone, sharded in zip(names, *scores, strict=True):
        yield {"measure": name, "one process": alone, "Ray": sharded, "ratio": sharded / alone}


def _scores(timeline: Timeline, seed: int, options: dict[str, object]) -> list[float]:
    scores = []
    for is_streamed in (False, True):
        with tempfile.TemporaryDirectory() as state:
            library = P2V(state, threads=1, seed=seed)
            loaded = timeline.last_year if is_streamed else None
            library.train(timeline.past[:loaded], batch=True, **options)
            if is_streamed:
                timeline.stream_last_year(library)
            scores += timeline.precision(library), timeline.first_vectors(library)
    return scores


def rebuilds(file: Path) -> Iterator[dict[str, object]]:
    """The library's last year was streamed in. Every stored vector is looked up."""
    timeline = Timeline(file)
    with tempfile.TemporaryDirectory() as scratch, ray_cluster(n_nodes=2) as cluster:
        cluster.join()
        library = P2V(streamed := Path(scratch, "streamed"), threads=1)
        library.train(timeline.past[: timeline.last_year])
        timeline.stream_last_year(library)
        stored = timeline.vectors(library)
        yield {"rebuilt": "not yet", "precision@10": timeline.precision(library)}
        for name, options in (("here", {}), ("on Ray", {"ray": cluster.address, "shards": SHARDS})):
            library = P2V(shutil.copytree(streamed, Path(scratch, name)), threads=1)
            result, rebuilt = library.rebuild(**options), timeline.vectors(library)
            found = [(some @ rebuilt.T).argmax(axis=1) for some in np.array_split(stored, 20)]
            yield {
                "rebuilt": name,
                "precision@10": timeline.precision(library),
                "stored vectors that find their paper first": np.mean(
                    np.concatenate(found) == np.arange(len(stored))
                ),
                **{key: result[key] for key in ("taken", "before", "after")},
            }


def _queries(truth: sparse.csr_array) -> np.ndarray:
    able = np.flatnonzero(truth.sum(axis=1) >= FEWEST_ANSWERS)
    return np.random.default_rng(0).permutation(able)[:QUERIES]


def _hits(cosines: np.ndarray, truth: sparse.csr_array, k: int) -> np.ndarray:
    nearest = np.argpartition(-cosines, k, axis=1)[:, :k]
    return truth[np.arange(len(nearest))[:, None], nearest].toarray().sum(axis=1)
