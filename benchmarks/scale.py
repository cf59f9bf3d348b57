"""What a batch costs as the library grows."""

import time

import numpy as np

from benchmarks.libraries import as_deltas, generated
from p2v_stream.model.feeding import SLICE
from p2v_stream.settings import Settings

BATCH = 1000
SMALL, LARGE = 30_000, 600_000


def batch_cost() -> list[dict[str, object]]:
    """Batches alternate between the libraries. The large one takes enough of them to include a
    rebuild of its samplers, and the small one is reloaded so that it stays small.
    """
    (small, small_later), (large, large_later) = generated(SMALL), generated(LARGE)
    settings = Settings(threads=1)
    engines = {LARGE: large.load(settings).engine}
    seconds: dict[int, list[tuple[float, float]]] = {SMALL: [], LARGE: []}
    for number in range(40):
        if number % 4 == 0:
            engines[SMALL] = small.load(settings).engine
        for size, later, at in ((SMALL, small_later, number % 4), (LARGE, large_later, number)):
            engine, deltas = engines[size], as_deltas(later[at * BATCH : (at + 1) * BATCH])
            started = time.perf_counter()
            engine.published(engine.apply(deltas).arrived)
            published = time.perf_counter()
            while engine.schedule.backlog:
                engine.train(SLICE)
            seconds[size].append((published - started, time.perf_counter() - started))

    to_vectors, whole = np.mean(seconds[LARGE], axis=0) / np.mean(seconds[SMALL], axis=0)
    return [
        *(
            {"papers": size, "ms to vectors": 1000 * first, "ms with training": 1000 * second}
            for size in seconds
            for first, second in [np.mean(seconds[size], axis=0)]
        ),
        {"ratio to vectors": to_vectors, "ratio with training": whole},
    ]
