"""A real library from a file: the whole command's speed, and time to equal quality."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from pycleora import SparseMatrix, embed

from p2v_stream.evaluation.copies import HeldOutCopy
from p2v_stream.evaluation.tasks import Task, later_cocitation
from p2v_stream.events.delta import to_delta
from p2v_stream.formats.reading import Reading
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.feeding import quietly
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import Rows, Vectors, unit
from tests.helpers import P2V_COMMAND


def library_in(file: Path) -> Library:
    library = Library(Settings().min_count)
    library.apply(to_delta(entry.event) for entry in Reading(file))
    return library


def whole_command(file: Path) -> dict[str, object]:
    """Doc2Vec is given the same tokens, and only its training is timed. It runs in the middle."""

    def train() -> None:
        with tempfile.TemporaryDirectory() as state:
            command = [P2V_COMMAND, "train", file, "--state", state, "--threads", "1"]
            subprocess.run(command, check=True, capture_output=True)

    library = library_in(file)
    peer = _doc2vec(library, library.ids.having(Status.PAPER))
    ours = [_timed(train)[0] for _ in range(2)]
    theirs = _timed(peer)[0]
    seconds = median([*ours, *(_timed(train)[0] for _ in range(3))])
    return {"seconds": seconds, "Doc2Vec's": theirs, "ratio": theirs / seconds}


def time_to_quality(file: Path) -> list[dict[str, object]]:
    """Only training is timed: each method starts from tokens and links in memory."""
    library = library_in(file)
    task = later_cocitation(library, seed=0)
    copy = HeldOutCopy(library, task.papers, task.links, Settings())
    methods: dict[str, Callable[[], Vectors]] = {
        **{
            f"p2v --batch --effort {effort}": partial(
                copy.train, Settings(threads=1, effort=effort), quietly
            )
            for effort in (0.001, 0.25, 1)
        },
        "p2v --batch --effort 0.001 --alpha 0 --beta 0": partial(
            copy.train, Settings(threads=1, effort=0.001, alpha=0, beta=0), quietly
        ),
        "gensim Doc2Vec": _doc2vec(library, task.papers),
        "gensim DeepWalk": _deepwalk(task),
        **{f"pycleora, {n} iterations": _cleora(task, n) for n in (2, 4, 8, 40)},
    }
    results = []
    for name, train in methods.items():
        seconds, vectors = _timed(train)
        results.append(
            {"method": name, "seconds": seconds, task.measure: task.score(unit(vectors))}
        )
    return results


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def _doc2vec(library: Library, papers: Rows) -> Callable[[], Vectors]:
    """DBOW with words, 10 epochs."""
    documents = [
        TaggedDocument([str(token) for token in library.corpus.tokens[row] if token >= 0], [place])
        for place, row in enumerate(papers.tolist())
    ]
    options = {"dm": 0, "dbow_words": 1, "epochs": 10, "min_count": 1, "workers": 1}
    return lambda: Doc2Vec(documents, **options).dv.vectors


def _deepwalk(task: Task) -> Callable[[], Vectors]:
    """10 walks of 40 from each paper, 1 epoch."""
    graph, random = (task.links + task.links.T).tocsr(), np.random.default_rng(0)
    degrees = graph.getnnz(axis=1)
    steps = [random.permutation(np.repeat(np.flatnonzero(degrees), 10))]
    for _ in range(39):
        choices = random.integers(degrees[steps[-1]])
        steps.append(graph.indices[graph.indptr[steps[-1]] + choices])
    walks = np.transpose(steps).tolist()

    def train() -> Vectors:
        learnt = Word2Vec(walks, sg=1, sample=0, min_count=1, epochs=1, workers=1).wv
        return _by_paper(task, learnt.index_to_key, learnt.vectors)

    return train


def _cleora(task: Task, iterations: int) -> Callable[[], Vectors]:
    edges = [f"{citing} {cited}" for citing, cited in zip(*task.links.nonzero(), strict=True)]

    def train() -> Vectors:
        graph = SparseMatrix.from_iterator(iter(edges), "complex::reflexive::paper", num_workers=1)
        vectors = embed(graph, feature_dim=100, num_iterations=iterations, num_workers=1)
        return _by_paper(task, list(map(int, graph.entity_ids)), vectors)

    return train


def _by_paper(task: Task, rows: list[int], vectors: Vectors) -> Vectors:
    table = np.zeros((task.links.shape[0], vectors.shape[1]), np.float32)
    table[rows] = vectors
    return table[task.papers]
