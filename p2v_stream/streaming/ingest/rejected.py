"""The rejected topic. What is sent again is deleted, as Kafka would forget a group's place."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

from kafka import TopicPartition

from p2v_stream.settings import Settings
from p2v_stream.state.rejected import SetAside
from p2v_stream.streaming.connections import topics


def read_rejected(settings: Settings, resend: bool) -> Iterator[SetAside]:
    """Each once, although a restarted worker repeats some."""
    names = topics.Topics.of(settings)
    with topics.kafka_errors(settings), ExitStack() as stack:
        topics.create_topics(settings)
        reader = topics.consumer(settings, auto_offset_reset="earliest")
        stack.callback(reader.close)
        sender = stack.enter_context(closing(topics.Sender(settings))) if resend else None
        numbers = reader.partitions_for_topic(names.rejected)
        reader.assign([TopicPartition(names.rejected, number) for number in numbers])
        ends, seen = reader.end_offsets(list(reader.assignment())), set()
        while any((reader.position(at, 10_000) or 0) < end for at, end in ends.items()):
            for at, messages in reader.poll(timeout_ms=1000).items():
                for message in (message for message in messages if message.offset < ends[at]):
                    facts = {name: value.decode() for name, value in message.headers}
                    topic, partition, offset = map(facts.get, ("topic", "partition", "offset"))
                    place, original = (
                        f"{topic} partition {partition} offset {offset}",
                        message.value,
                    )
                    if (identity := (place, hash(original))) not in seen:
                        seen.add(identity)
                        yield SetAside(place, facts.get("reason", ""), original or b"")
                        if sender:
                            source = names.citations if topic == names.citations else names.papers
                            sender.send(source, original or b"", key=message.key)
            reader.end_offsets(list(ends))  # raises if Kafka has gone, where a poll would not
        if sender:
            sender.confirm()
            stack.enter_context(closing(topics.admin(settings))).delete_records(ends)
