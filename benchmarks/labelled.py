"""A real library with labels: the effect of decay, and of the way in which papers arrive."""

from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from p2v_stream.evaluation.tasks import labelled
from p2v_stream.events.delta import Delta, to_delta
from p2v_stream.formats.queries.id_files import read_labels
from p2v_stream.formats.reading import Reading
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.schedule import Schedule
from p2v_stream.settings import Settings
from p2v_stream.storage.arrays import Vectors, unit

PLOT = Path(__file__).parents[1] / "docs/norms.svg"
SEEDS = 3


def _read(folder: Path) -> tuple[list[Delta], dict[str, str]]:
    deltas = [to_delta(entry.event) for entry in Reading(folder / "papers.jsonl.gz")]
    return deltas, dict(read_labels(folder / "labels.tsv"))


def _accuracy(engine: Engine, labels: dict[str, str], vectors: Callable[..., Vectors]) -> float:
    rows = [(engine.library.ids.find(name), label) for name, label in labels.items()]
    task = labelled(engine.library, rows, seed=0)[0]
    return task.score(unit(vectors(task.papers)))


def arrivals(folder: Path) -> list[dict[str, object]]:
    deltas, labels = _read(folder)
    by_subject = sorted(deltas, key=lambda delta: labels.get(delta.event.id, ""))

    def offline(engine: Engine) -> None:
        feeding.load(engine, deltas)
        engine.restart(engine.settings)
        feeding.settle(engine)

    def in_runs(ordered: list[Delta], n_runs: int) -> Callable[[Engine], None]:
        def feed(engine: Engine) -> None:
            for run in np.array_split(np.arange(len(ordered)), n_runs):
                feeding.stream(engine, (ordered[at] for at in run))
                while engine.schedule.backlog:
                    engine.train(feeding.SLICE)
            engine.publish()

        return feed

    ways = {
        "--batch": offline,
        "one burst": in_runs(deltas, 1),
        "twelve runs": in_runs(deltas, 12),
        "one paper at a time": in_runs(deltas, len(deltas)),
        "by subject, one burst": in_runs(by_subject, 1),
        "by subject, one paper at a time": in_runs(by_subject, len(deltas)),
    }
    results = []
    for way, feed in ways.items():
        runs = []
        for seed in range(SEEDS):
            feed(engine := Engine(Settings(threads=1, seed=seed)))
            runs.append((_accuracy(engine, labels, engine.published), engine.pairs_trained.total()))
        accuracy, pairs = np.mean(runs, axis=0)
        results.append({"arrival": way, "accuracy": accuracy, "million pairs": pairs / 1e6})
    return results


def norms(folder: Path) -> list[dict[str, object]]:
    """N2V on a library that does not change, at a rate that does not fall. Draws PLOT."""
    deltas, labels = _read(folder)
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    results = []
    for name, decay in (("no decay", 0), ("default decay", None)):
        engine = Engine(Settings(model="n2v", p=0.85, rate=0.025, decay=decay, threads=1))
        feeding.load(engine, deltas)
        engine.restart(engine.settings)
        raw, points = engine.papers.v.vectors, []
        for pairs in np.geomspace(2e6, 1e9, 16):
            while engine.pairs_trained.total() < pairs:
                engine.schedule = Schedule(engine.samplers.params.full)
                engine.train(feeding.SLICE)
            norm = np.linalg.norm(raw, axis=1).mean()
            points.append((pairs, norm, _accuracy(engine, labels, raw.__getitem__)))
        pairs, norm, accuracy = np.transpose(points)
        left.semilogx(pairs, norm, label=name)
        right.semilogx(pairs, accuracy)
        results.append(
            {
                "run": name,
                "norm at 10 million pairs": np.interp(1e7, pairs, norm),
                "last norm": norm[-1],
                "best accuracy": accuracy.max(),
                "last accuracy": accuracy[-1],
            }
        )
    left.set(xlabel="pairs trained", ylabel="mean norm of input vectors")
    right.set(xlabel="pairs trained", ylabel="classification accuracy")
    left.legend()
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "p2v"}):
        figure.savefig(PLOT, metadata={"Date": None})
    return results
