"""`p2v rebuild` beside a trainer."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

import numpy as np
import pytest
from kafka import KafkaProducer
from pydantic_core import to_json

from benchmarks.synthetic import synthetic_papers
from p2v_stream import P2V
from tests.helpers import p2v
from tests.sabotage import DIE, sabotaged
from tests.services.deployment import eventually

pytestmark = pytest.mark.usefixtures("no_vector_set")

LIBRARY = list(synthetic_papers(2000))
FIRST, LATER = LIBRARY[:500], LIBRARY[500:]


@contextmanager
def steady_feed(deployment, sent):
    """Each paper is sent once the one before has its vector, and no earlier one may lose it."""
    stop = Event()

    def feed():
        with closing(KafkaProducer(bootstrap_servers=deployment.kafka)) as producer:
            for paper in LATER:
                producer.send(f"{deployment.namespace}.papers", to_json(paper)).get(60)
                sent.append(paper)
                eventually(lambda id=paper["id"]: deployment.client.vector(id) is not None)
                assert len(deployment.names("paper")) == len(sent)
                if stop.wait(0.1):
                    return

    with ThreadPoolExecutor(1) as thread:
        feeding = thread.submit(feed)
        try:
            yield
        finally:
            stop.set()
        feeding.result()


def started(deployment, *flags, **options):
    P2V(deployment.state, threads=1, effort=0.3).train(FIRST)
    trainer = deployment.trainer(*flags, **options)
    deployment.wait_for_snapshot(len(FIRST))
    return trainer


def in_redis(deployment, papers):
    return np.array([deployment.client.vector(paper["id"]) for paper in papers])


def rebuild(deployment, *flags, ok=True):
    return p2v("rebuild", "--state", deployment.state, "--threads", 1, *flags, ok=ok)


def test_under_a_steady_feed_no_paper_is_lost_or_left_without_a_vector(deployment):
    deployment.start("ingest")
    trainer, sent = started(deployment, "--checkpoint-seconds", 0.5), list(FIRST)
    before, space = in_redis(deployment, FIRST), deployment.client.snapshot()["space"]
    with steady_feed(deployment, sent):
        eventually(lambda: len(sent) > len(FIRST) + 1)
        at_start = len(sent)
        assert "has taken over" in rebuild(deployment, "--accept-worse").stderr
        at_end = len(sent)
        assert at_end > at_start + 1
        eventually(lambda: len(sent) > at_end + 2)
    assert "Taking over the rebuilt library" in trainer.log()
    deployment.wait_for_snapshot(len(sent))
    trainer.stop()
    deployment.assert_holds(sent)
    assert deployment.client.snapshot()["space"] == space
    after = in_redis(deployment, sent)
    assert np.allclose(after, P2V(deployment.state).vectors().vectors, atol=1e-5)
    assert np.mean((before @ after.T).argmax(axis=1) == np.arange(len(FIRST))) > 0.95


def test_a_new_space_reaches_redis_though_the_trainer_dies_as_it_takes_over(deployment):
    dying = sabotaged("p2v_stream.streaming.trainer.writer:Writer", "run", 2, DIE)
    doomed = started(deployment, command=dying)
    flags = "--new-space", "--dimension", 32, "--accept-worse"
    rebuild(deployment, *flags)
    assert doomed.wait(60) == -9 and len(deployment.names("paper")) == len(FIRST)
    trainer = deployment.trainer()
    eventually(lambda: deployment.client.snapshot()["dimension"] == 32)
    rebuild(deployment, "--new-space", "--dimension", 48, "--accept-worse")
    eventually(lambda: deployment.client.snapshot()["dimension"] == 48)
    assert in_redis(deployment, FIRST).shape == (len(FIRST), 48)
    trainer.stop()


def test_a_trainer_whose_settings_rule_it_out_says_so_and_goes_on(deployment):
    trainer = started(deployment, "--dimension", 100)
    error = rebuild(deployment, "--new-space", "--dimension", 64, "--accept-worse", ok=False).stderr
    assert "trainer did not take" in error and "dimension" in error
    deployment.start("ingest")
    deployment.publish(LATER[:1])
    deployment.wait_for_snapshot(len(FIRST) + 1)
    trainer.stop()
    assert P2V(deployment.state).stats()["dimension"] == 100
