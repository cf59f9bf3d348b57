"""Kafka as a sink: a compacted topic with a message for each paper. docs/sinks.md has its form."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from kafka import TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import KafkaError, KafkaTimeoutError

from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.sinks.documents import Context, DocumentSink
from p2v_stream.streaming.sinks.sink import SinkFailure

PATIENCE_SECONDS = 15
POLICY = "cleanup.policy"
WRITER = "p2v-writer"  # a header: the identity of the trainer's folder

Offsets = dict[TopicPartition, int]


class KafkaSink(DocumentSink):
    """It counts its messages, so the topic's offsets show a loss or another writer."""

    def __init__(self, context: Context) -> None:
        super().__init__("Kafka", context)
        self._topic, self._clients = topics.Topics.of(context.settings).vectors, ExitStack()
        self._topic_id: str | None = None
        self._starts: Offsets = {}
        self._ends: Offsets = {}  # when it was opened
        self._n_sent = 0  # since then

    def close(self) -> None:
        with suppress(KafkaError, OSError):
            self._clients.close()

    def _open(self) -> None:
        self._admin = self._clients.enter_context(closing(topics.admin(self._settings)))
        exists = self._topic in self._admin.list_topics()
        self._check_succession(self._last_writer() if exists else None)
        if not exists:
            configs = {POLICY: "compact"} | topics.LARGE_MESSAGES
            topics.create_topic(self._admin, self._topic, configs)
            self._admin.wait_for_topics([self._topic])
        self._make_compacted()
        self._topic_id, self._starts, self._ends = self._look()
        self._n_sent = 0
        sender = topics.Sender(self._settings, PATIENCE_SECONDS)
        self._sender = self._clients.enter_context(closing(sender))

    def _read(self) -> Iterator[tuple[str, bytes | None]]:
        for message in self._messages(self._starts, self._ends):
            with suppress(UnicodeDecodeError):  # it is no paper's id
                if message.key:
                    yield message.key.decode(), message.value

    def _write(self, documents: dict[str, bytes | None]) -> None:
        headers = [(WRITER, self._writer.home.encode())]
        for key, document in documents.items():
            self._sender.send(self._topic, document, key=key.encode(), headers=headers)
        self._sender.confirm()
        self._n_sent += len(documents)

    def _is_as_written(self, papers: list[str]) -> bool:
        topic_id, starts, ends = self._look()
        n_added = sum(ends.values()) - sum(self._ends.values())
        return (topic_id, starts, n_added) == (self._topic_id, self._starts, self._n_sent)

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (KafkaError, OSError) as error:
            raise SinkFailure(f"{self._topic}: {topics.failure(self._settings, error)}") from None

    def _make_compacted(self) -> None:
        """A broker may have made the topic for a consumer, with a policy that expires papers."""
        asked = [ConfigResource("TOPIC", self._topic, [POLICY])]
        found = self._admin.describe_configs(asked, config_filter="all")
        if found.get("topic", {}).get(self._topic, {}).get(POLICY, {}).get("value") != "compact":
            change = ConfigResource("TOPIC", self._topic, {POLICY: "compact"})
            if (result := self._admin.alter_configs([change])["topic"][self._topic]) != "OK":
                raise SinkFailure(f"{self._topic} needs {POLICY}=compact, but: {result}.")

    def _look(self) -> tuple[str | None, Offsets, Offsets]:
        """The topic's id, and each partition's first offset and the one after its last."""
        [topic] = self._admin.describe_topics([self._topic])
        if topic["error_code"]:
            return None, {}, {}
        parts = [TopicPartition(self._topic, p["partition_index"]) for p in topic["partitions"]]

        def offsets(which: OffsetSpec) -> Offsets:
            found = self._admin.list_partition_offsets(dict.fromkeys(parts, which))
            return {partition: found[partition].offset for partition in parts}

        return str(topic["topic_id"]), offsets(OffsetSpec.EARLIEST), offsets(OffsetSpec.LATEST)

    def _last_writer(self) -> str | None:
        _, starts, ends = self._look()
        lasts = self._messages({p: max(starts[p], ends[p] - 1) for p in ends}, ends)
        last = max(lasts, key=lambda message: message.timestamp, default=None)
        home = last and dict(last.headers).get(WRITER)
        return home.decode(errors="replace") if home else None

    def _messages(self, starts: Offsets, ends: Offsets) -> Iterator[Any]:
        if not (unread := [partition for partition in ends if starts[partition] < ends[partition]]):
            return
        with closing(topics.consumer(self._settings, auto_offset_reset="none")) as reader:
            reader.assign(unread)
            for partition in unread:
                reader.seek(partition, starts[partition])
            heard = time.monotonic()
            while any(reader.position(partition) < ends[partition] for partition in unread):
                for messages in reader.poll(200, max_records=500).values():
                    yield from messages
                    heard = time.monotonic()
                if time.monotonic() - heard > PATIENCE_SECONDS:
                    raise KafkaTimeoutError("its messages did not come")
