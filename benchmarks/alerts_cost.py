"""What 10,000 interests cost a running trainer, and how soon their alerts are in Kafka."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.services import LIBRARY, latencies, percentiles, running
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.interests import Interest, InterestFile
from tests.services.deployment import Deployment, Service, eventually, local_stack

INTERESTS, SEEDS, SECONDS, ROUNDS = 10_000, 5, 20, 2
RATES = (5, 50)
# The generated library has 60 papers a week, so each of them brings about 17 alerts.
PER_WEEK = 0.1
# Its first filling would slow whichever trainer is measured sooner after its start.
WITHOUT_VECTOR_SET = {"P2V_VECTOR_SET": "false"}


def with_and_without() -> list[dict[str, object]]:
    """Trainers with and without the interests take turns, on the same papers."""
    seconds = {(rate, n): list[float]() for rate in RATES for n in (0, INTERESTS)}
    delays = {rate: list[float]() for rate in RATES}
    with tempfile.TemporaryDirectory() as scratch, local_stack(Path(scratch)) as servers:
        for count in (0, INTERESTS) * ROUNDS:
            with running(servers | WITHOUT_VECTOR_SET) as (deployment, trainer, later):
                _add_interests(deployment, count)
                latencies(deployment, later[:50], 50)  # the trainer prepares the interests first
                del later[:50]
                for rate in RATES:
                    _wait_until_idle(trainer)
                    lines, later = later[: rate * SECONDS], later[rate * SECONDS :]
                    seconds[rate, count] += latencies(deployment, lines, rate)
                    _wait_until_idle(trainer)
                    delays[rate] += _delays(deployment, lines) if count else []
    results: list[dict[str, object]] = []
    for rate in RATES:
        without, beside = (percentiles(seconds[rate, count]) for count in (0, INTERESTS))
        results += [
            {"papers a second": rate, "first vector": "no interests", **without},
            {"first vector": f"{INTERESTS} interests", **beside},
            {f"{name}, ratio": beside[name] / without[name] for name in beside},
            {"alerts a paper": len(delays[rate]) / (rate * SECONDS * ROUNDS)}
            | percentiles(delays[rate]),
        ]
    return results


def _add_interests(deployment: Deployment, count: int) -> None:
    """Each has some papers of one author as its seeds."""
    library = StateFolder(deployment.state).read(Settings()).model.library
    rng, interests = np.random.default_rng(0), []
    for number, row in enumerate(rng.choice(LIBRARY, count).tolist()):
        rows = library.authors.papers[library.authors.of_paper[row][0]][-SEEDS:]
        seeds, arrivals = [library.ids.names[one] for one in rows], len(library.arrivals.values)
        interests.append(
            Interest(name=str(number), papers=seeds, per_week=PER_WEEK, arrivals=arrivals)
        )
    InterestFile(deployment.state).add(*interests)
    with deployment.admin() as admin:  # so that an alert's time is when the broker had it
        stamped = {"num_partitions": 1, "configs": {"message.timestamp.type": "LogAppendTime"}}
        admin.create_topics({f"{deployment.namespace}.alerts": stamped})


def _wait_until_idle(trainer: Service) -> None:
    waiting, looks = ("p2v_pairs_owed", "p2v_sink_lag_seconds"), []

    def has_been_idle() -> bool:
        looks.append(any(map(trainer.metric, waiting)))
        return looks[-3:] == [False] * 3

    eventually(has_been_idle, 600, pause=1)


def _delays(deployment: Deployment, lines: list[bytes]) -> list[float]:
    """From the sending of each of these papers to each of its alerts."""
    sent = {message.key.decode(): message.timestamp for message in deployment.consume("papers")}
    ids = {json.loads(line)["id"] for line in lines}
    alerts = ((json.loads(one.value)["id"], one.timestamp) for one in deployment.consume("alerts"))
    return [(moment - sent[paper]) / 1000 for paper, moment in alerts if paper in ids]
