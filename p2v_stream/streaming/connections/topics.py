"""The topics, and Kafka clients set up for them."""

import logging
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import (
    KafkaError,
    KafkaTimeoutError,
    RequestTimedOutError,
    TopicAuthorizationFailedError,
)

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections.new_topics import create_topic as create_topic

INPUT_PARTITIONS = 8  # the most ingest workers that can share a new topic
MAX_MESSAGE_BYTES = 32 << 20  # a delta holds its event's text twice
ENVELOPE_BYTES = 1 << 20
LARGE_MESSAGES = {"max.message.bytes": str(MAX_MESSAGE_BYTES + ENVELOPE_BYTES)}
FRAMING_BYTES = 4096  # room in a message for its key, its headers and Kafka's own
DAY_MS = 86_400_000
# Retention removes whole segments, and one that keeps getting messages must be closed first.
EXPIRING = {"retention.ms": str(7 * DAY_MS), "segment.ms": str(DAY_MS)}
# So that what a tombstone deletes leaves the topic, however quiet that is.
COMPACTED_DAILY = {"max.compaction.lag.ms": str(DAY_MS)}
UNCONFIRMED_BYTES = 16 << 20
UNCONFIRMED_MESSAGES = 5000
BATCH_MESSAGES, BATCH_BYTES = 500, 4 << 20
MESSAGES_PER_POLL = 25

Polled = dict[TopicPartition, list[Any]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Topics:
    papers: str
    citations: str
    deltas: str
    rejected: str
    vectors: str
    alerts: str

    @classmethod
    def of(cls, settings: Settings) -> "Topics":
        return cls(*(f"{settings.namespace}.{name}" for name in cls.__dataclass_fields__))


class _LastComplaint(logging.Handler):
    """kafka-python reports a refused password or certificate as a timeout, and logs the cause."""

    cause: BaseException | None = None
    _logged_at = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        arguments = record.args if isinstance(record.args, tuple) else ()
        for error in (one for one in arguments if isinstance(one, Exception)):
            # A broker hangs up after a refusal, and on some tries only that is noticed.
            is_echo = "socket disconnected" in str(error) and record.created < self._logged_at + 10
            if not (is_echo or isinstance(error, KafkaTimeoutError | RequestTimedOutError)):
                self.cause, self._logged_at = error, record.created


_complaint = _LastComplaint(logging.WARNING)
logging.getLogger("kafka").addHandler(_complaint)


def failure(settings: Settings, error: Exception) -> str:
    cause = _complaint.cause if isinstance(error, KafkaTimeoutError) else None
    said = f"Kafka at {settings.kafka} failed: {error}{f' ({cause})' if cause else ''}."
    if isinstance(error, KafkaTimeoutError) and settings.kafka_protocol != "PLAINTEXT":
        said += " Failed authentication looks like this too: check the credentials."
    return said


@contextmanager
def kafka_errors(settings: Settings) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise P2VError(failure(settings, error)) from None


def admin(settings: Settings) -> KafkaAdminClient:
    return KafkaAdminClient(**client_options(settings), request_timeout_ms=5000)


def create_topics(settings: Settings) -> dict[str, str]:
    with closing(admin(settings)) as client:
        return ensure_topics(client, settings)


def ensure_topics(client: KafkaAdminClient, settings: Settings) -> dict[str, str]:
    """Creates those that are missing, and returns each one's id."""
    topics = Topics.of(settings)
    inputs = dict.fromkeys([topics.papers, topics.citations], INPUT_PARTITIONS)
    partitions = inputs | {topics.deltas: 1, topics.rejected: 1}
    for name in partitions.keys() - set(client.list_topics()):
        configs = (EXPIRING if name == topics.rejected else {}) | LARGE_MESSAGES
        create_topic(client, name, configs, partitions[name])
    found = _once_ready(client, list(partitions))
    _make_expiring(client, topics.rejected)
    if (count := len(found[topics.deltas]["partitions"])) != 1:
        raise P2VError(f"{topics.deltas} has {count} partitions, but order needs exactly one.")
    return {name: str(topic["topic_id"]) for name, topic in found.items()}


def _once_ready(client: KafkaAdminClient, names: list[str]) -> dict[str, Any]:
    """Each request may go to another broker, which may not know of a new topic yet."""
    while True:
        found = {topic["name"]: topic for topic in client.describe_topics(names)}
        for name, topic in found.items():
            if topic["error_code"] == TopicAuthorizationFailedError.errno:
                raise P2VError(f"This Kafka user lacks the right to describe the topic {name}.")
        client.wait_for_topics(names)
        if not any(topic["error_code"] for topic in found.values()):
            return found


def _make_expiring(client: KafkaAdminClient, name: str) -> None:
    """A topic without a limit would keep the text of deleted papers for ever."""
    if config_of(client, [name], "retention.ms").get(name) != "-1":
        return
    for configs in (EXPIRING, {"retention.ms": EXPIRING["retention.ms"]}):
        change = ConfigResource("TOPIC", name, configs)
        if (
            result := client.alter_configs([change], raise_on_unknown=False)["topic"][name]
        ) == "OK":
            log.info("%s now keeps its messages for a week", name)
            return
    log.warning("%s never expires, and Kafka refuses to set its retention.ms: %s", name, result)


def config_of(client: KafkaAdminClient, names: list[str], key: str) -> dict[str, str]:
    """Of the topics that this user may ask about."""
    asked = [ConfigResource("TOPIC", name, [key]) for name in names]
    found = client.describe_configs(asked, config_filter="all").get("topic", {})
    return {name: configs[key]["value"] for name, configs in found.items() if key in configs}


def ids_of(client: KafkaAdminClient, names: list[str]) -> dict[str, str]:
    """Of those that exist. A topic's id changes if it is made anew."""
    found = client.describe_topics(names)
    return {topic["name"]: str(topic["topic_id"]) for topic in found if not topic["error_code"]}


def end_of(client: KafkaAdminClient, name: str) -> int:
    """Of a topic with one partition."""
    [found] = client.list_partition_offsets({TopicPartition(name, 0): OffsetSpec.LATEST}).values()
    return int(found.offset)


def largest_messages(client: KafkaAdminClient, names: list[str]) -> dict[str, int]:
    """A topic that someone else created may take less than ours do."""
    limits = config_of(client, names, "max.message.bytes")
    return {
        name: min(int(limits.get(name, MAX_MESSAGE_BYTES)), MAX_MESSAGE_BYTES) for name in names
    }


def consumer(settings: Settings, **options: Any) -> KafkaConsumer:
    return KafkaConsumer(
        **client_options(settings),
        metrics_enabled=False,
        max_poll_records=MESSAGES_PER_POLL,
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        isolation_level="read_committed",  # a producer's aborted transaction never happened
        retry_backoff_ms=20,  # a poll with no fetch under way sleeps for this long
        **options,
    )


def read_batch(poll: Callable[[int], Polled], wait_ms: int) -> Polled:
    """In several polls, since the limits that Kafka's client sets count compressed bytes."""
    batch: Polled = {}
    count = size = 0
    while count < BATCH_MESSAGES and size < BATCH_BYTES:
        before = count
        for partition, messages in poll(0 if count else wait_ms).items():
            batch.setdefault(partition, []).extend(messages)
            count += len(messages)
            size += sum(len(message.value or b"") for message in messages)
        if count - before < MESSAGES_PER_POLL:
            break
    return batch


def lag_of(reader: KafkaConsumer) -> int:
    """Messages not yet read, as of the last fetch."""
    lag = 0
    for partition in reader.assignment():
        with suppress(KafkaError, KeyError):  # the group may be handing it to another
            if end := reader.highwater(partition):
                lag += max(end - (reader.position(partition, timeout_ms=100) or 0), 0)
    return lag


class Sender:
    """A producer whose queue is bounded, and whose failures are never silent."""

    def __init__(self, settings: Settings, patience: float = 120) -> None:
        self._patience = patience
        self._producer = KafkaProducer(
            **client_options(settings),
            allow_auto_create_topics=False,
            metrics_enabled=False,
            max_block_ms=1000 * patience,
            linger_ms=20,  # `confirm` does not wait for it
            batch_size=256 << 10,
            max_request_size=MAX_MESSAGE_BYTES + ENVELOPE_BYTES,
        )
        self._unconfirmed: list[Any] = []
        self._bytes = 0

    def send(self, topic: str, value: bytes | None, **options: Any) -> None:
        self._unconfirmed.append(self._producer.send(topic, value, **options))
        self._bytes += len(value or b"")
        if self._bytes > UNCONFIRMED_BYTES or len(self._unconfirmed) >= UNCONFIRMED_MESSAGES:
            self.confirm()

    def confirm(self) -> None:
        """Returns once Kafka has acknowledged all that was sent."""
        if self._unconfirmed:
            self._producer.flush(self._patience)
        for future in self._unconfirmed:
            if not future.succeeded():
                future.get(0)
        self._unconfirmed, self._bytes = [], 0

    def close(self) -> None:
        """Drops what is unconfirmed."""
        try:
            self._producer.close(timeout=0)
        except KafkaTimeoutError:  # kafka-python raises this before it has stopped its thread
            self._producer._sender.force_close()


def client_options(settings: Settings) -> dict[str, Any]:
    password, tokens = settings.kafka_password, None
    if settings.kafka_token_url:
        from p2v_stream.streaming.connections.oauth import token_provider  # slow to import

        tokens = token_provider(settings)
    return {
        "bootstrap_servers": [server.strip() for server in settings.kafka.split(",")],
        "bootstrap_timeout_ms": 5000,
        "reconnect_backoff_max_ms": 1000,
        "security_protocol": settings.kafka_protocol,
        "ssl_context": _tls(settings) if settings.kafka_protocol.endswith("SSL") else None,
        "sasl_mechanism": settings.kafka_mechanism,
        "sasl_plain_username": settings.kafka_username,
        "sasl_plain_password": password and password.get_secret_value(),
        "sasl_oauth_token_provider": tokens,
    }


def _tls(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_cert_file:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
    except OSError as error:
        files = "kafka_ca_file, kafka_cert_file or kafka_key_file"
        raise P2VError(f"Bad settings: {files} cannot be used: {error}") from None
    return context
