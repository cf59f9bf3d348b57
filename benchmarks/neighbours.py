"""`similar` on a million papers in a warm process, against exact search in the same run."""

import time

import numpy as np

from benchmarks.libraries import generated
from p2v_stream.answers.related import Years, related
from p2v_stream.indexes.nearest import QUERIES_WORTH_AN_INDEX
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.schedule import Schedule
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows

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
    """A reader starts a new snapshot whenever a checkpoint brings new vectors, and so does this."""
    snapshot, names = Snapshot(engine), [engine.library.ids.names[row] for row in rows]

    def ask(name: str, by: str) -> tuple[float, list[str]]:
        started = time.perf_counter()
        results = related(snapshot, [name], 10, by, Years())
        return 1000 * (time.perf_counter() - started), [result["id"] for result in results]

    warming = sum(ask(f"synthetic-{n}", "blend")[0] for n in range(QUERIES_WORTH_AN_INDEX + 1))
    blended, by_cosine = ([ask(name, by) for name in names] for by in ("blend", "cosine"))
    recalls, exact_ms = [], []
    for row, (_, found) in zip(rows[:COMPARED], by_cosine, strict=False):
        started = time.perf_counter()
        exact = snapshot.nearest.exact(snapshot.nearest.vectors[row], 11)
        exact_ms.append(1000 * (time.perf_counter() - started))
        wanted = [engine.library.ids.names[at] for at in exact if at != row][:10]
        recalls.append(np.isin(wanted, found).mean())
    p99 = np.quantile([ms for ms, _ in blended], 0.99)
    return {
        "p99 ms": p99,
        "by cosine alone": np.quantile([ms for ms, _ in by_cosine], 0.99),
        "over exact search's": p99 / np.quantile(exact_ms, 0.99),
        "recall@10": np.mean(recalls),
        "seconds to warm": warming / 1000,
    }
