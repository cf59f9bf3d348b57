"""The faults of kafka-python that are worked around. A failure here means that one may be gone."""

from contextlib import closing

import pytest
from kafka.errors import KafkaTimeoutError

from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.ingest import worker
from tests.services.deployment import eventually


@pytest.fixture
def settings(deployment):
    deployment.publish([])
    return Settings(kafka=deployment.kafka, namespace=deployment.namespace)


def test_closing_a_producer_with_unsent_messages_leaves_its_thread_running(settings):
    sender = topics.Sender(settings)
    producer = sender._producer
    sender.send(topics.Topics.of(settings).papers, b"{}")
    sender.confirm()
    producer._accumulator.drain = lambda *_, **__: {}  # as while the broker is away
    sender.send(topics.Topics.of(settings).papers, b"{}")
    with pytest.raises(KafkaTimeoutError):
        producer.close(timeout=0)
    assert producer._sender.is_alive()
    sender.close()
    eventually(lambda: not producer._sender.is_alive(), 20)


def test_a_join_that_new_metadata_began_is_forgotten_if_a_poll_times_out(deployment, settings):
    name = topics.Topics.of(settings).papers
    options = {"group_id": settings.namespace, "metadata_max_age_ms": 100}
    with closing(topics.consumer(settings, auto_offset_reset="earliest", **options)) as reader:
        coordinator = reader._coordinator
        reader.subscribe([name])
        eventually(lambda: reader.poll(200) or reader.assignment())
        with deployment.admin() as admin:
            admin.create_partitions({name: 9})
        eventually(coordinator.need_rejoin)
        coordinator.poll(timeout_ms=0)
        eventually(lambda: coordinator._join_task and coordinator._join_task.is_done, 20)
        reader.poll(200)
        assert coordinator.rejoining and len(reader.assignment()) < 9
        eventually(lambda: worker._poll(reader, 200) or len(reader.assignment()) == 9, 20)


def test_a_batch_is_bounded_by_its_bytes_however_well_they_compress(deployment, settings):
    deployment.produce("deltas", [b"x" * 500_000] * 100, codec="zstd")
    with closing(topics.consumer(settings, auto_offset_reset="earliest")) as reader:
        reader.assign([partition := topics.TopicPartition(topics.Topics.of(settings).deltas, 0)])
        batches = []
        while sum(map(len, batches)) < 100:
            batches.append(topics.read_batch(reader.poll, 200).get(partition, []))
    assert max(map(len, batches)) <= 2 * topics.MESSAGES_PER_POLL
    assert [message.offset for batch in batches for message in batch] == list(range(100))
