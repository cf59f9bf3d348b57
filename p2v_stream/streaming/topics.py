"""The topics, and Kafka clients set up for them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaError, TopicAlreadyExistsError

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings

INPUT_PARTITIONS = 8  # the most ingest workers that can share a new topic
MAX_MESSAGE_BYTES = 32 << 20  # a delta holds its event's text twice
ENVELOPE_BYTES = 1 << 20
UNCONFIRMED_BYTES = 16 << 20
UNCONFIRMED_MESSAGES = 5000


@dataclass(frozen=True)
class Topics:
    papers: str
    citations: str
    deltas: str
    rejected: str

    @classmethod
    def of(cls, settings: Settings) -> "Topics":
        return cls(*(f"{settings.namespace}.{name}" for name in cls.__dataclass_fields__))


@contextmanager
def kafka_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise P2VError(f"Kafka at {settings.kafka} failed: {error}") from error


def create_topics(settings: Settings) -> dict[str, str]:
    """Creates those that are missing. Returns each one's id, which changes if it is made anew."""
    topics = Topics.of(settings)
    inputs = dict.fromkeys([topics.papers, topics.citations], INPUT_PARTITIONS)
    partitions = inputs | {topics.deltas: 1, topics.rejected: 1}
    configs = {"max.message.bytes": str(MAX_MESSAGE_BYTES + ENVELOPE_BYTES)}
    with closing(KafkaAdminClient(**_common(settings))) as admin:
        for name in partitions.keys() - set(admin.list_topics()):
            try:
                admin.create_topics(
                    {name: {"num_partitions": partitions[name], "configs": configs}}
                )
            except TopicAlreadyExistsError:
                continue  # another service was quicker
        admin.wait_for_topics(list(partitions))
        described = {topic["name"]: topic for topic in admin.describe_topics(list(partitions))}
    if (count := len(described[topics.deltas]["partitions"])) != 1:
        raise P2VError(f"{topics.deltas} has {count} partitions, but order needs exactly one.")
    return {name: str(topic["topic_id"]) for name, topic in described.items()}


def consumer(settings: Settings, **options: Any) -> KafkaConsumer:
    return KafkaConsumer(
        **_common(settings),
        metrics_enabled=False,
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        **options,
    )


def lag_of(reader: KafkaConsumer) -> int:
    """Messages not yet read, as of the last fetch."""
    ends = {partition: reader.highwater(partition) for partition in reader.assignment()}
    return sum(
        max(end - (reader.position(partition, timeout_ms=100) or 0), 0)
        for partition, end in ends.items()
        if end
    )


class Sender:
    """A producer whose queue is bounded, and whose failures are never silent."""

    def __init__(self, settings: Settings) -> None:
        self._producer = KafkaProducer(
            **_common(settings),
            allow_auto_create_topics=False,
            metrics_enabled=False,
            linger_ms=20,  # `confirm` does not wait for it
            batch_size=256 << 10,
            max_request_size=MAX_MESSAGE_BYTES + ENVELOPE_BYTES,
        )
        self._unconfirmed: list[Any] = []
        self._bytes = 0

    def send(self, topic: str, value: bytes, **options: Any) -> None:
        self._unconfirmed.append(self._producer.send(topic, value, **options))
        self._bytes += len(value)
        if self._bytes > UNCONFIRMED_BYTES or len(self._unconfirmed) >= UNCONFIRMED_MESSAGES:
            self.confirm()

    def confirm(self) -> None:
        """Returns once Kafka has acknowledged all that was sent."""
        self._producer.flush()
        for future in self._unconfirmed:
            if not future.succeeded():
                future.get()
        self._unconfirmed, self._bytes = [], 0

    def close(self) -> None:
        self._producer.close(timeout=5)


def _common(settings: Settings) -> dict[str, Any]:
    servers = [server.strip() for server in settings.kafka.split(",")]
    return {"bootstrap_servers": servers, "bootstrap_timeout_ms": 10_000}
