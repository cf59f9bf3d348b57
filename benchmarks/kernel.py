"""The kernel with its sampler, against gensim, in alternating rounds."""

import time
from statistics import median

import numpy as np

from benchmarks.peers import SkipGram
from p2v_stream.events.delta import to_delta
from p2v_stream.events.schema import Paper
from p2v_stream.model.engine import Engine
from p2v_stream.model.feeding import SLICE
from p2v_stream.model.kernel._kernel import PATHS
from p2v_stream.settings import Settings

ROUNDS = 7


def engine_on_graph(n_rows: int, threads: int) -> Engine:
    """N2V at its defaults, on random links with a heavy tail and no locality to help the cache."""
    random, engine = np.random.default_rng(0), Engine(Settings(threads=threads))
    fame = random.lognormal(0, 1.5, n_rows)
    lengths = np.ceil(random.lognormal(2.2, 0.7, n_rows)).astype(np.int64)
    cited = random.choice(n_rows, lengths.sum(), p=fame / fame.sum())
    lists = enumerate(np.split(cited, np.cumsum(lengths)[:-1]))
    papers = (Paper(id=str(row), references=[*map(str, some)]) for row, some in lists)
    engine.library.apply(map(to_delta, papers))
    engine.restart(Settings(model="n2v", threads=threads, effort=100))
    return engine


def pairs_per_second(engine: Engine, seconds: float = 1.5) -> float:
    before, started = engine.pairs_trained.total(), time.perf_counter()
    while (took := time.perf_counter() - started) < seconds:
        engine.train(SLICE * engine.settings.threads)
    return (engine.pairs_trained.total() - before) / took


def against_gensim(n_rows: int) -> dict[str, object]:
    engine = engine_on_graph(n_rows, threads=1)
    peer = SkipGram(engine.library.graph.live.degrees())
    pairs_per_second(engine, 3)  # until the tables' pages have all been touched
    peer.pairs_per_second(1000 if n_rows > 100_000 else 50)
    rounds = [(pairs_per_second(engine), peer.pairs_per_second()) for _ in range(ROUNDS)]
    ratios = [ours / theirs for ours, theirs in rounds]
    return {
        "rows": n_rows,
        "path": PATHS[0],
        "million pairs a second": median(ours for ours, _ in rounds) / 1e6,
        "gensim's": median(theirs for _, theirs in rounds) / 1e6,
        "ratio": median(ratios),
        "lowest": min(ratios),
        "highest": max(ratios),
    }


def two_threads(n_rows: int) -> dict[str, object]:
    one, two = (engine_on_graph(n_rows, threads) for threads in (1, 2))
    rounds = [pairs_per_second(two) / pairs_per_second(one) for _ in range(ROUNDS + 2)]
    ratios = rounds[2:]  # the first rounds touch the tables' pages
    return {"rows": n_rows, "ratio": median(ratios), "lowest": min(ratios), "highest": max(ratios)}
