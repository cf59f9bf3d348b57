"""`similar` within a collection, at a million papers, against the same question without one."""

import time

import numpy as np

from benchmarks.libraries import generated
from p2v_stream.answers.filters import EVERY_PAPER, Filter
from p2v_stream.answers.listing import Page
from p2v_stream.answers.related import related
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows, best, in_blocks

PAPERS, QUERIES = 1_000_000, 200
SHARES = (0.001, 0.01, 0.03, 0.1, 0.5)


def filtered_similar() -> list[dict[str, object]]:
    """Collections are drawn at random, but for one: the 1% that lies nearest to some paper."""
    state, rng = generated(PAPERS)[0].read(Settings()), np.random.default_rng(1)
    model, library = state.model, state.model.library
    snapshot, names = Snapshot(model, indexes=state.indexes), library.ids.names
    matrix = np.vstack([model.published(some) for some in in_blocks(len(names), 1 << 16)])
    collections = {f"{share:.1%}": np.flatnonzero(rng.random(PAPERS) < share) for share in SHARES}
    collections["1% on one subject"] = np.sort(best(matrix @ matrix[0], PAPERS // 100))
    for number, (name, rows) in enumerate(collections.items()):
        for row in rows.tolist():
            library.facets.write(row, {}, {"metadata": {f"field {number}": name}})

    def ask(row: int, by: str, among: Filter) -> tuple[float, list[str]]:
        started = time.perf_counter()
        results = related(snapshot, [names[row]], Page(10), by, among)
        return 1000 * (time.perf_counter() - started), [result["id"] for result in results]

    results = []
    for number, (name, rows) in enumerate(collections.items()):
        among, vectors = Filter.of({"where": {f"field {number}": name}}), matrix[rows]
        times, recalls, counts = [], [], []
        for row in as_rows(rng.choice(PAPERS, QUERIES, replace=False)).tolist():
            asked = [(by, one) for by in ("blend", "cosine") for one in (EVERY_PAPER, among)]
            ask(row, "blend", EVERY_PAPER)  # so that the first of them is not the only cold one
            answers = [ask(row, *question) for question in asked]
            exact = [names[at] for at in rows[best(vectors @ matrix[row], 11)] if at != row][:10]
            times.append([ms for ms, _ in answers])
            recalls.append(np.isin(exact, answers[3][1]).mean())
            counts.append(len(answers[1][1]))
        plain, filtered, plain_cosine, filtered_cosine = np.median(times, axis=0)
        results.append(
            {"collection": name, "median ms": filtered, "over plain": filtered / plain}
            | {"by cosine": filtered_cosine / plain_cosine, "recall@10": np.mean(recalls)}
            | {"fewest results": min(counts)}
        )
    return results
