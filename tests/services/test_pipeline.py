import socket

import numpy as np

from p2v_stream import P2V
from tests.helpers import PAPERS, UNSEEN, library_of, p2v, topic_agreement, write_jsonl
from tests.services.deployment import eventually

IDS = [paper["id"] for paper in PAPERS]


def assert_library_is(deployment, events):
    deployment.assert_holds(events)
    assert library_of(events, 3).counts().items() <= P2V(deployment.state).stats().items()


def test_papers_go_through_two_workers_and_the_trainer_into_redis(deployment):
    workers = [deployment.start("ingest", fresh=True) for _ in range(2)]
    trainer = deployment.trainer(fresh=True)
    trainer.says("Publishing")  # earlier papers would reach Redis in a snapshot, untimed
    deployment.publish_by_command(PAPERS)
    deployment.wait_for_snapshot(len(PAPERS))
    eventually(lambda: trainer.metric("p2v_library_size", of="papers") == len(PAPERS))
    eventually(lambda: trainer.metric("p2v_pairs_owed") == 0)

    assert sum(worker.metric("p2v_ingest_events_total") for worker in workers) >= len(PAPERS)
    assert trainer.metric("p2v_vector_latency_seconds_count") >= len(PAPERS)
    norms = {"rows": "papers", "table": "input", "quantile": "0.5"}
    eventually(lambda: trainer.metric("p2v_vector_norm", **norms) > 1)
    pairs = trainer.metric("p2v_pairs_trained_total")
    for service in [*workers, trainer]:
        service.stop()

    assert_library_is(deployment, PAPERS)
    stats, (ids, vectors) = P2V(deployment.state).stats(), P2V(deployment.state).vectors()
    assert stats["pairs_trained"] == pairs
    held = [deployment.redis.hgetall(f"{deployment.namespace}:paper:{name}") for name in ids]
    published = [np.frombuffer(fields[b"vector"], "<f4") for fields in held]
    np.testing.assert_allclose(published, vectors, atol=1e-6)
    assert topic_agreement(ids, vectors) > 0.9
    snapshot = deployment.client.snapshot()
    assert {fields[b"space"].decode() for fields in held} == {snapshot["space"], stats["space"]}
    assert max(int(fields[b"version"]) for fields in held) <= snapshot["version"]
    assert (snapshot["dimension"], snapshot["provisional"]) == (100, False)


def test_separate_citations_and_restarts_give_the_same_library(deployment, no_vector_set):
    worker, trainer = deployment.start("ingest"), deployment.trainer()
    worker.says("Reading")
    links = [{"citing": p["id"], "cited": cited} for p in PAPERS for cited in p["references"]]
    bare = [paper | {"references": None} for paper in PAPERS]
    deployment.produce("citations", links)
    deployment.produce("papers", bare[:200])
    deployment.wait_for(papers=200)
    trainer.stop()
    worker.stop()

    deployment.produce("papers", bare[200:400])
    deployment.start("ingest")
    trainer = deployment.trainer()
    trainer.says("Training 200 papers")
    deployment.wait_for(papers=400)
    trainer.kill()

    deployment.produce("papers", bare[400:])
    trainer = deployment.trainer()
    deployment.wait_for(papers=len(PAPERS), citations=len(links))
    trainer.stop()
    assert_library_is(deployment, PAPERS)


def test_bad_messages_are_set_aside_and_the_rest_goes_on(deployment, no_vector_set):
    worker, trainer = deployment.start("ingest"), deployment.trainer()
    worker.says("Reading")
    bad = [b"\xff not JSON", b'{"title": "no id"}', b""]
    deployment.produce("papers", [*bad, {"id": "good"}])
    deployment.produce("deltas", [b"not a delta"])
    deployment.wait_for(papers=1, rejected=4)
    deployment.wait_for_snapshot(1)

    rejected = {message.value: dict(message.headers) for message in deployment.consume("rejected")}
    assert rejected.keys() == set(bad)
    assert rejected[bad[1]]["reason"] == b"id: Field required"
    assert rejected[bad[1]]["topic"].decode() == f"{deployment.namespace}.papers"
    assert {"partition", "offset"} <= rejected[bad[1]].keys()
    assert worker.metric("p2v_ingest_rejected_total") == 3
    assert deployment.client.snapshot()["provisional"] and trainer.poll() is None


def test_redis_follows_deletions_and_merges_and_is_mended(deployment):
    P2V(deployment.state, effort=0.05).train(PAPERS)
    deployment.start("ingest")
    deployment.trainer()
    deployment.wait_for_snapshot(len(PAPERS))
    edits = [
        {"id": IDS[0], "deleted": True},
        {"id": IDS[1], "merged_into": IDS[2]},
        UNSEEN[0] | {"aliases": ["10.1/new"], "abstract": "brane " * 500_000},
    ]
    deployment.publish(edits)
    deployment.wait_for_snapshot(len(PAPERS) - 1)

    def assert_current():
        assert deployment.names("paper") == {*IDS[2:], UNSEEN[0]["id"]}
        assert deployment.names("alias") == {IDS[1], "10.1/new"}
        gone, merged, survivor = deployment.client.vectors(IDS[:3])
        assert gone is None and np.array_equal(merged, survivor)
        assert deployment.client.vector("https://doi.org/10.1/NEW").shape == (100,)

    assert_current()
    deployment.redis.flushall()
    deployment.redis.hset(f"{deployment.namespace}:paper:stray", "vector", b"")
    deployment.wait_for_snapshot(len(PAPERS) - 1)
    assert_current()


def test_a_standby_waits_for_the_lock_and_a_superseded_trainer_exits(deployment, no_vector_set):
    first = deployment.trainer()
    first.says("Publishing")
    standby = deployment.trainer()
    standby.says("Standing by")
    first.kill()
    standby.says("Publishing")
    deployment.start("trainer", "--state", deployment.folder / "other", "--take-over")
    assert standby.wait(60) == 1 and "A newer trainer" in standby.log()


def test_an_absent_broker_is_named(tmp_path):
    with socket.socket() as unused:  # bound but not listening, so nothing else can answer
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        file = write_jsonl(tmp_path / "papers.jsonl", PAPERS[:1])
        assert f"Kafka at {address}" in p2v("publish", file, "--kafka", address, ok=False).stderr
