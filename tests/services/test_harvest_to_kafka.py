import json

from kafka import KafkaConsumer, TopicPartition

from tests.formats.openalex_server import KEY, OpenAlexServer
from tests.formats.samples import event_of_work, work
from tests.helpers import p2v
from tests.services.deployment import eventually


def test_a_harvest_sends_our_own_events_until_it_is_stopped(deployment):
    deployment.env |= {"OPENALEX_API_KEY": KEY}
    words = ["harvest", "openalex", "--filter", "type:article", "--publish"]
    words += ["--progress", deployment.folder / "progress.json"]
    with OpenAlexServer([work(n) for n in range(120)] + [work(999, authorships=[7])]) as server:
        harvest = deployment.start(*words, "--url", server.url)
        harvest.says("Asking again")
        harvest.stop()
        p2v(*words, "--url", server.url, "--once", env=deployment.env)  # it has nothing to send

    consumer = KafkaConsumer(bootstrap_servers=deployment.kafka)
    topic, messages = f"{deployment.namespace}.papers", []
    partitions = [TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)]
    consumer.assign(partitions)
    consumer.seek_to_beginning()
    assert sum(consumer.end_offsets(partitions).values()) == 121

    def has_all():
        for batch in consumer.poll(timeout_ms=200).values():
            messages.extend(batch)
        return len(messages) == 121

    eventually(has_all)
    consumer.close()
    sent = {message.key: json.loads(message.value) for message in messages}
    assert sent.pop(b"W999")["title"] == event_of_work(999)["title"]
    assert sent == {b"W%d" % n: event_of_work(n) for n in range(120)}
