"""The nearest-neighbour index beside Faiss's and USearch's, on one thread and 8-bit codes.

Each proposes 50 candidates, which are then ranked exactly. Times are the process's CPU time.
"""

import time
from collections.abc import Callable, Iterator

import faiss
import numpy as np
import usearch.index

from benchmarks.libraries import generated
from p2v_stream.indexes.inverted_file import SAMPLED_PER_CELL, InvertedFile
from p2v_stream.library.ids import Status
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, best
from p2v_stream.storage.store import Store

QUERIES, CANDIDATES, BATCH, RECALL = 300, 50, 256, 0.995


def seconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


class Ours:
    efforts = ("its own",)

    def build(self, rows: Rows, vectors: Vectors) -> Iterator[None]:
        self._index = InvertedFile(Store(), "index")
        return self._index.build(rows, vectors.__getitem__, "space")

    def search(self, query: Vectors, effort: str) -> Rows:
        return self._index.search(query, CANDIDATES)

    def replace(self, rows: Rows, vectors: Vectors) -> None:
        self._index.write(rows, vectors)


class Faiss:
    efforts = (8, 16, 32, 64, 128)

    def build(self, rows: Rows, vectors: Vectors) -> Iterator[None]:
        nlist, metric = int(len(rows) ** 0.5), faiss.METRIC_INNER_PRODUCT
        self._index = faiss.index_factory(vectors.shape[1], f"IVF{nlist},SQ8", metric)
        self._index.set_direct_map_type(faiss.DirectMap.Hashtable)
        self._index.train(np.random.default_rng(0).choice(vectors, SAMPLED_PER_CELL * nlist))
        for start in range(0, len(rows), 8 * BATCH):
            yield
            some = slice(start, start + 8 * BATCH)
            self._index.add_with_ids(vectors[some], rows[some])

    def search(self, query: Vectors, effort: int) -> Rows:
        self._index.nprobe = effort
        return self._index.search(query[None], CANDIDATES)[1][0]

    def replace(self, rows: Rows, vectors: Vectors) -> None:
        self._index.remove_ids(rows.astype(np.int64))
        self._index.add_with_ids(vectors, rows)


class USearch:
    efforts = (64, 128, 256, 512)

    def build(self, rows: Rows, vectors: Vectors) -> Iterator[None]:
        self._index = usearch.index.Index(ndim=vectors.shape[1], metric="cos", dtype="i8")
        for start in range(0, len(rows), BATCH):
            yield
            self._index.add(rows[start : start + BATCH], vectors[start : start + BATCH], threads=1)

    def search(self, query: Vectors, effort: int) -> Rows:
        self._index.expansion_search = effort
        return self._index.search(query, CANDIDATES).keys

    def replace(self, rows: Rows, vectors: Vectors) -> None:
        self._index.remove(rows)
        self._index.add(rows, vectors, threads=1)


def against_libraries(n_papers: int) -> Iterator[dict[str, object]]:
    engine = generated(n_papers)[0].load(Settings()).engine
    vectors = engine.published(engine.library.ids.having(Status.PAPER))
    for index in (Ours(), Faiss(), USearch()):
        yield {"index": type(index).__name__} | _measure(index, vectors)


def _measure(index: Ours | Faiss | USearch, vectors: Vectors) -> dict[str, object]:
    rows, rng = as_rows(np.arange(len(vectors))), np.random.default_rng(1)
    queries = rng.choice(vectors, QUERIES)
    nearest = [best(vectors @ query, 11)[1:] for query in queries]
    times = [time.process_time(), *(time.process_time() for _ in index.build(rows, vectors))]
    steps = np.diff([*times, time.process_time()])
    for effort in index.efforts:  # the least that reaches the recall
        found = [index.search(query, effort) for query in queries]
        if (recall := np.mean([*map(np.isin, nearest, found)])) >= RECALL:
            break
    searching = seconds(lambda: [index.search(query, effort) for query in queries])
    moved = np.sort(rng.choice(rows, BATCH, replace=False))
    return {
        "seconds to build": steps.sum(),
        "longest step ms": 1000 * steps.max(),
        "effort": effort,
        "recall@10": recall,
        "ms a search": 1000 * searching / QUERIES,
        f"ms to replace {BATCH}": 1000 * seconds(lambda: index.replace(moved, vectors[moved])),
    }
