"""The rejected topic. What is sent again is deleted, as Kafka would forget a group's place."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from p2v_stream.settings import Settings
from p2v_stream.state.rejected import SetAside
from p2v_stream.streaming.connections import topics

Offsets = dict[TopicPartition, int]


def read_rejected(settings: Settings, resend: bool) -> Iterator[SetAside]:
    """Each once, although a restarted worker repeats some."""
    names = topics.Topics.of(settings)
    with topics.kafka_errors(settings), ExitStack() as stack:
        reader = stack.enter_context(
            closing(topics.consumer(settings, auto_offset_reset="earliest"))
        )
        if not (ends := assign_all(reader, names.rejected)):
            return
        sender = stack.enter_context(closing(topics.Sender(settings))) if resend else None
        seen = set()
        for message in messages_before(reader, ends):
            facts = facts_of(message)
            topic, partition, offset = map(facts.get, ("topic", "partition", "offset"))
            place, original = f"{topic} partition {partition} offset {offset}", message.value
            if (identity := (place, hash(original))) not in seen:
                seen.add(identity)
                yield SetAside(place, facts.get("reason", ""), original or b"")
                if sender:
                    source = names.citations if topic == names.citations else names.papers
                    sender.send(source, original or b"", key=message.key)
        if sender:
            sender.confirm()
            stack.enter_context(closing(topics.admin(settings))).delete_records(ends)


def facts_of(message: Any) -> dict[str, str]:
    return {name: value.decode() for name, value in message.headers}


def assign_all(reader: KafkaConsumer, topic: str) -> Offsets:
    """Returns where each partition ends."""
    partitions = [TopicPartition(topic, n) for n in reader.partitions_for_topic(topic) or ()]
    reader.assign(partitions)
    return dict(reader.end_offsets(partitions)) if partitions else {}


def messages_before(reader: KafkaConsumer, ends: Offsets) -> Iterator[Any]:
    reader.seek_to_beginning()
    while any((reader.position(at, 10_000) or 0) < end for at, end in ends.items()):
        if not (polled := reader.poll(timeout_ms=1000)):
            reader.end_offsets(list(ends))  # raises if Kafka has gone, where a poll would not
        for at, messages in polled.items():
            yield from (message for message in messages if message.offset < ends[at])
