"""Kafka as a sink: a compacted topic with a message for each paper. docs/sinks.md has its form."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from kafka import TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import KafkaError, KafkaTimeoutError
from pydantic import BaseModel

from p2v_stream.errors import P2VError
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.storage.cache import keep, recall
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.sinks.documents import documents
from p2v_stream.streaming.sinks.sink import (
    Names,
    Permit,
    Sink,
    SinkFailure,
    SinkPosition,
    SinkUpdate,
)

PATIENCE_SECONDS = 15
POLICY = "cleanup.policy"
WRITER = "p2v-writer"  # a header: the identity of the trainer's folder
FILE = "kafka.json"
KEYS_PER_PAGE = 1000

Offsets = dict[TopicPartition, int]


class _Written(BaseModel):
    """The topic after the last write. The offsets are sums over its partitions."""

    topic_id: str | None
    start: int
    end: int
    position: SinkPosition | None = None


class KafkaSink(Sink):
    """A topic has no place for a position, so that is kept in a file in `folder`. The topic's
    offsets show whether it still holds, or whether there was a loss or another writer.
    """

    name, rows_per_write = "kafka", 1000

    def __init__(self, settings: Settings, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        self._topic, self._clients = topics.Topics.of(settings).vectors, ExitStack()
        self._written: _Written | None = None

    def position(self, permit: Permit) -> SinkPosition | None:
        with self._failures():
            self._home, self._written = permit.home, self._written or self._connect(permit)
        return self._written.position

    def names(self) -> Iterator[Names]:
        with self._failures():
            messages = self._messages(*self._look()[1:])
            while page := list(islice(messages, KEYS_PER_PAGE)):
                keys = {message.key for message in page if message.key and message.value}
                yield Names([key.decode(errors="replace") for key in keys], [])

    def write(self, update: SinkUpdate) -> None:
        assert self._written
        headers, values = (
            [(WRITER, self._home.encode())],
            dict.fromkeys(update.gone) | documents(update),
        )
        with self._failures():
            for key, value in values.items():
                self._sender.send(self._topic, value, key=key.encode(), headers=headers)
            self._sender.confirm()
        self._written.end, self._written.position = self._written.end + len(values), update.after
        keep(self._folder, FILE, self._written)

    def is_intact(self, model: Model, sample: list[str]) -> bool:
        with self._failures():
            now = self._extent()
        if (
            now.model_copy(update={"position": self._written and self._written.position})
            != self._written
        ):
            raise SinkFailure(f"{self._topic} has lost messages, or another client has sent some.")
        return True

    def close(self) -> None:
        self._written = None
        with suppress(KafkaError, OSError):
            self._clients.close()

    def _connect(self, permit: Permit) -> _Written:
        self._admin = self._clients.enter_context(closing(topics.admin(self._settings)))
        exists = self._topic in self._admin.list_topics()
        last_home = self._last_writer() if exists else None
        permit.check_succession(self._topic, last_home)
        if not exists:
            configs = topics.COMPACTED_DAILY | {POLICY: "compact"} | topics.LARGE_MESSAGES
            topics.create_topic(self._admin, self._topic, configs)
            self._admin.wait_for_topics([self._topic])
        self._make_compacted()
        sender = topics.Sender(self._settings, PATIENCE_SECONDS)
        self._sender = self._clients.enter_context(closing(sender))
        now, then = self._extent(), recall(self._folder, FILE, _Written)
        if then and (then.topic_id, then.start) == (now.topic_id, now.start):
            was_cut_short = then.end < now.end and last_home == permit.home
            now.position = then.position if then.end == now.end or was_cut_short else None
        return now

    def _extent(self) -> _Written:
        topic_id, starts, ends = self._look()
        return _Written(topic_id=topic_id, start=sum(starts.values()), end=sum(ends.values()))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (KafkaError, OSError) as error:
            raise SinkFailure(f"{self._topic}: {topics.failure(self._settings, error)}") from None
        except P2VError as error:
            raise SinkFailure(str(error)) from None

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
