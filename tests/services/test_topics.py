"""Topics that lose messages, change, or hold what was set aside."""

import json

import pytest
from kafka import TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import LogTruncationError, OffsetOutOfRangeError

from p2v_stream import P2V
from p2v_stream.streaming.ingest.worker import lost_events
from tests.helpers import PAPERS, delta_at, p2v
from tests.services.deployment import eventually

pytestmark = pytest.mark.usefixtures("no_vector_set")


def expire(deployment, topic):
    """As retention would."""
    with deployment.admin() as admin:
        admin.delete_records({TopicPartition(f"{deployment.namespace}.{topic}", 0): -1})


def recreate(deployment, topic):
    with deployment.admin() as admin:
        admin.delete_topics([name := f"{deployment.namespace}.{topic}"])
        eventually(lambda: name not in admin.list_topics())
    deployment.publish([])


def test_events_and_deltas_that_retention_removed_stop_the_services(deployment):
    deployment.publish([])
    deployment.produce("papers", PAPERS[:3], partition=0)
    expire(deployment, "papers")
    deployment.produce("papers", PAPERS[3:5], partition=0)
    deployment.start("ingest").fails_with("papers partition 0", "retention", "--accept-loss")

    deployment.start("ingest", "--accept-loss")
    eventually(lambda: len(deployment.consume("deltas")) == 2)
    expire(deployment, "deltas")
    deployment.trainer().fails_with("no longer holds offset 0", "--accept-loss")
    deployment.trainer("--accept-loss")
    deployment.publish(PAPERS[:5])
    deployment.wait_for_snapshot(5)


def test_an_accepted_loss_takes_no_delta_that_is_still_there(deployment):
    deployment.publish([])
    chain = [delta_at(n, paper, after=n - 1).to_json() for n, paper in enumerate(PAPERS[:9])]
    deployment.produce("deltas", chain[:4])
    expire(deployment, "deltas")
    deployment.produce("deltas", chain[4:])
    deployment.trainer("--accept-loss").says("from offset 4, past what is lost")
    deployment.wait_for_snapshot(5)


def test_a_topic_that_was_re_created_stops_the_services(deployment):
    worker, trainer = deployment.start("ingest"), deployment.trainer()
    worker.says("Reading")
    deployment.produce("papers", PAPERS[:3], partition=0)
    deployment.wait_for_snapshot(3)
    recreate(deployment, "papers")
    worker.fails_with("re-created", "--accept-loss")

    deployment.produce("papers", PAPERS[:6], partition=0)
    worker = deployment.start("ingest", "--accept-loss")
    trainer.fails_with("papers was re-created", "--accept-loss")
    trainer = deployment.trainer("--accept-loss")
    deployment.wait_for_snapshot(6)
    trainer.stop()
    recreate(deployment, "deltas")
    deployment.trainer().fails_with("not the topic that this library was reading")


def test_a_new_partition_is_picked_up_and_any_compression_is_read(deployment):
    deployment.start("ingest").says("Reading")
    deployment.trainer()
    deployment.publish(PAPERS[:1])
    deployment.wait_for_snapshot(1)
    with deployment.admin() as admin:
        admin.create_partitions({f"{deployment.namespace}.papers": 9})
    for paper, codec in zip(PAPERS[1:], ["gzip", "snappy", "lz4", "zstd"], strict=False):
        deployment.produce("papers", [paper | {"venue": "packs well " * 99}], codec, partition=8)
    deployment.wait_for_snapshot(5)
    assert json.loads(deployment.consume("deltas")[-1].value)["origin"]["epoch"] >= 0


def test_what_was_set_aside_is_listed_and_can_be_sent_again(deployment):
    def listed(*flags):
        shown = p2v("rejected", "--json", *flags, env=deployment.env).stdout
        return sorted(map(json.loads, shown.splitlines()), key=lambda record: record["reason"])

    def limit_deltas(size):
        with deployment.admin() as admin:
            name, config = f"{deployment.namespace}.deltas", {"max.message.bytes": str(size)}
            admin.alter_configs([ConfigResource("TOPIC", name, config)])

    deployment.publish([{"id": "long", "abstract": "brane " * 2000}, {"id": "short"}, {"id": []}])
    limit_deltas(10_000)
    worker, _ = deployment.start("ingest"), deployment.trainer()
    deployment.wait_for(papers=1, rejected=2)
    bad, long = listed()
    assert bad["line"] == '{"id": []}' and "papers partition" in bad["place"]
    assert "max.message.bytes" in long["reason"]

    worker.stop()
    limit_deltas(1_000_000)
    assert listed("--resend") == [bad, long]
    deployment.start("ingest")
    deployment.wait_for(papers=2, rejected=3)
    assert [record["line"] for record in listed()] == [bad["line"]]


def test_a_backup_of_a_running_library_is_restored_and_catches_up(deployment):
    deployment.start("ingest")
    trainer = deployment.trainer("--checkpoint-seconds", 0.2)
    deployment.publish(PAPERS[:40])
    deployment.wait_for(papers=40)
    p2v("backup", "--state", deployment.state, "--out", backup := deployment.folder / "backup")
    deployment.publish(PAPERS[40:60])
    deployment.wait_for(papers=60)
    trainer.stop()

    assert "already holds" in p2v("restore", backup, "--state", deployment.state, ok=False).stderr
    deployment.state.rename(deployment.folder / "lost")
    p2v("restore", backup, "--state", deployment.state)
    assert P2V(deployment.state).stats()["papers"] == 40
    trainer = deployment.trainer()
    deployment.wait_for(papers=60)
    trainer.stop()
    deployment.assert_holds(PAPERS[:60])


@pytest.mark.parametrize("kind", [OffsetOutOfRangeError, LogTruncationError])
def test_either_of_kafkas_signs_of_loss_names_the_partition(kind):
    """Which one a re-created topic gives depends on timing."""
    error = lost_events(kind({TopicPartition("papers", 3): None}))
    assert "gone from papers partition 3" in str(error)
