"""`similar` on a million papers in a warm process, against exact search in the same run."""

import time

import numpy as np

from benchmarks.libraries import generated
from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.listing import Page
from p2v_stream.answers.related import related
from p2v_stream.indexes.stored import StoredIndexes
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.schedule import Schedule
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows, best, in_blocks

PAPERS = 1_000_000
TIMED, COMPARED = 1000, 200
PAIRS_THAT_MOVE_ALL = 100 * PAPERS


def similar_at_scale() -> list[dict[str, object]]:
    engine = generated(PAPERS)[0].load(Settings()).engine
    rows = as_rows(np.random.default_rng(1).choice(PAPERS, TIMED, replace=False))
    first, before = _measure(engine, rows), engine.published(rows)
    engine.schedule = Schedule(PAIRS_THAT_MOVE_ALL)
    feeding.settle(engine)
    cosines = np.sum(before * engine.published(rows), axis=1)
    moved = {"share moved": np.mean(cosines < 1 - 1e-6), "mean cosine to before": cosines.mean()}
    return [first, moved | _measure(engine, rows)]


def _measure(engine: Engine, rows: np.ndarray) -> dict[str, object]:
    """The trainer builds the index again once training has moved the vectors, and so does this."""
    started, names = time.perf_counter(), engine.library.ids.names
    snapshot = Snapshot(engine, indexes=StoredIndexes.in_memory(engine))
    building = time.perf_counter() - started

    def ask(row: int, by: str) -> tuple[float, list[str]]:
        started = time.perf_counter()
        results = related(snapshot, [names[row]], Page(10), by, EVERY_PAPER)
        return 1000 * (time.perf_counter() - started), [result["id"] for result in results]

    matrix = np.vstack([engine.published(some) for some in in_blocks(len(names), 1 << 16)])
    blended, by_cosine = ([ask(row, by) for row in rows.tolist()] for by in ("blend", "cosine"))
    recalls, exact_ms = [], []
    for row, (_, found) in zip(rows[:COMPARED], by_cosine, strict=False):
        started = time.perf_counter()
        exact = best(matrix @ matrix[row], 11)
        exact_ms.append(1000 * (time.perf_counter() - started))
        wanted = [names[at] for at in exact.tolist() if at != row][:10]
        recalls.append(np.isin(wanted, found).mean())
    p99 = np.quantile([ms for ms, _ in blended], 0.99)
    return {
        "p99 ms": p99,
        "by cosine alone": np.quantile([ms for ms, _ in by_cosine], 0.99),
        "over exact search's": p99 / np.quantile(exact_ms, 0.99),
        "recall@10": np.mean(recalls),
        "seconds to index": building,
    }
