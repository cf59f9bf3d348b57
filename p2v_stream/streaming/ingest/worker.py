"""Events to deltas. A worker keeps no state, so any number can share the input topics."""

import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from threading import Event
from typing import Any

from kafka import KafkaConsumer
from kafka.errors import (
    KafkaError,
    LogTruncationError,
    MessageSizeTooLargeError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)

from p2v_stream.errors import P2VError
from p2v_stream.events import schema
from p2v_stream.events.delta import Delta, Origin, Rejection, to_delta
from p2v_stream.events.encoder import BATCH, canonical_name, drop_other_lengths, load_encoder
from p2v_stream.events.schema import InvalidEvent, PaperDeletion
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.ingest.messages import MessageReader
from p2v_stream.streaming.ingest.publish import CUT_FROM
from p2v_stream.streaming.ingest.purger import RejectedPurger
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.monitoring.ingest_metrics import IngestMetrics
from p2v_stream.streaming.monitoring.topic_monitor import TopicMonitor
from p2v_stream.streaming.pacing import Every

PATIENCE_SECONDS = 10  # for Kafka to acknowledge; after that the worker starts over
TRIES_IF_TOO_LARGE = 5  # a limit that was just lowered takes a moment to be seen

log = logging.getLogger(__name__)


def run_ingest(
    settings: Settings, stop: Event, columns: Mapping[str, str], accept_loss: bool = False
) -> None:
    """After any failure of Kafka it starts over from its commits, as a new worker would."""
    health = Health()
    metrics = IngestMetrics(settings, health)
    with (
        closing(TopicMonitor(settings, health)) as monitor,
        closing(RejectedPurger(settings)) as purger,
    ):
        worker = _Worker(settings, monitor, purger, metrics, health, columns, accept_loss)
        while monitor.wait_for_kafka(stop):
            try:
                worker.run(stop)
            except (OffsetOutOfRangeError, LogTruncationError) as error:
                raise lost_events(error) from None
            except KafkaError as error:
                worker.n_too_large += isinstance(error, MessageSizeTooLargeError)
                if worker.n_too_large == TRIES_IF_TOO_LARGE:
                    raise P2VError(
                        "Kafka refuses a message as too large, and does not give its true limit. "
                        "Let this user describe the topics' configuration, and set their "
                        "max.message.bytes to what the cluster takes."
                    ) from None
                log.warning("%s Starting over.", topics.failure(settings, error))
                stop.wait(1)
    worker.messages.report(is_last=True)
    log.info("Stopped after %d events; %d set aside", worker.events, worker.rejected)


def lost_events(error: OffsetOutOfRangeError | LogTruncationError) -> P2VError:
    partitions = error.divergent_offsets if isinstance(error, LogTruncationError) else error.args[0]
    places = ", ".join(f"{at.topic} partition {at.partition}" for at in sorted(partitions))
    return P2VError(
        f"Events that were never read are gone from {places}: retention has removed them, the "
        "topic was re-created, or no worker ran for so long that Kafka forgot their place."
        " Start once with --accept-loss, and publish any missing events again."
    )


def _place(message: Any) -> str:
    return f"{message.topic} partition {message.partition} offset {message.offset}"


def _too_large(said: str, topic: str) -> InvalidEvent:
    return InvalidEvent(f"{said}; raise the max.message.bytes of {topic}", "size")


class _Worker:
    def __init__(
        self,
        settings: Settings,
        monitor: TopicMonitor,
        purger: RejectedPurger,
        metrics: IngestMetrics,
        health: Health,
        columns: Mapping[str, str],
        accept_loss: bool,
    ) -> None:
        self._settings, self._names, self._monitor = settings, topics.Topics.of(settings), monitor
        self._metrics, self._health, self._accept_loss = metrics, health, accept_loss
        self.messages, self._purger = MessageReader(columns), purger
        self.events = self.rejected = self.n_too_large = 0
        name = canonical_name(settings.encoder) if settings.encoder else ""
        self._encoder = load_encoder(name) if name else None  # before it takes any partition

    def run(self, stop: Event) -> None:
        names, each_second = self._names, Every(1)
        with ExitStack() as stack:
            reader = topics.consumer(
                self._settings,
                group_id=f"{self._settings.namespace}.ingest",
                auto_offset_reset="earliest" if self._accept_loss else "none",
                session_timeout_ms=6000,
                heartbeat_interval_ms=1000,
                metadata_max_age_ms=5000,  # how soon new partitions are seen
            )
            stack.callback(reader.close, timeout_ms=2000)
            sender = stack.enter_context(closing(topics.Sender(self._settings, PATIENCE_SECONDS)))
            reader.subscribe([names.papers, names.citations])
            log.info("Reading %s and %s", names.papers, names.citations)
            self._health.phase = "running"
            while not stop.is_set():
                polled = self._read(reader)
                self._monitor.check(names.papers, names.citations, names.deltas)
                self._forward(sender, polled)
                sender.confirm()  # so the first delta of the next batch has none to wait for
                if polled:
                    self.n_too_large = 0
                self._health.beat = time.time()
                if each_second.is_due():
                    reader.commit_async()  # if this is lost, the trainer skips the repeats
                    self._health.lag = topics.lag_of(reader)
                    self.messages.report()
            reader.commit(timeout_ms=2000)

    def _read(self, reader: KafkaConsumer) -> topics.Polled:
        """With an encoder it takes few, since the group waits for each batch when it changes."""
        if self._encoder:
            return _poll(reader, 200, BATCH)
        return topics.read_batch(partial(_poll, reader), wait_ms=200)

    def _forward(self, sender: topics.Sender, polled: topics.Polled) -> None:
        made: Iterable[tuple[Any, Delta]]
        made = (one for messages in polled.values() for one in self._deltas(sender, messages))
        if self._encoder:
            made = list(made)
            deltas = [delta for _, delta in made]
            drop_other_lengths(deltas, self._encoder.length, self.messages.omissions)
            self._encoder.fill(deltas)
        for message, delta in made:
            self._send(sender, message, delta)

    def _deltas(self, sender: topics.Sender, messages: list[Any]) -> Iterator[tuple[Any, Delta]]:
        """Of one partition's messages. Some need none."""
        after = -1
        for message in messages:
            origin = Origin(
                topic=message.topic,
                topic_id=self._monitor.topic_ids[message.topic],
                partition=message.partition,
                offset=message.offset,
                epoch=message.leader_epoch,
                after=after,
                time=message.timestamp / 1000,
            )
            if event := self._event_in(sender, message):
                after = message.offset
                yield message, to_delta(event, origin)

    def _event_in(self, sender: topics.Sender, message: Any) -> schema.Event | Rejection | None:
        try:
            if size := dict(message.headers).get(CUT_FROM):
                raise _too_large(f"it has {size.decode(errors='replace'):.20} bytes", message.topic)
            of_citations = message.topic == self._names.citations
            return self.messages.event_in(
                message.key, message.value, of_citations, _place(message), dict(message.headers)
            )
        except InvalidEvent as error:
            return self._set_aside(sender, message, error)

    def _send(self, sender: topics.Sender, message: Any, delta: Delta) -> None:
        value, topic = delta.to_json(), self._names.deltas
        if isinstance(delta.event, Rejection):
            pass
        elif len(value) > (room := self._room(topic)):
            said = f"its delta has {len(value):,} bytes, and there is room for {room:,}"
            rejection = self._set_aside(sender, message, _too_large(said, topic))
            value = to_delta(rejection, delta.origin).to_json()
        else:
            if isinstance(delta.event, PaperDeletion):
                self._purger.note_deletion(delta.event.id, message)
            self.events += 1
            self._metrics.passed()
        sender.send(topic, value, partition=0)

    def _set_aside(self, sender: topics.Sender, message: Any, error: InvalidEvent) -> Rejection:
        place = _place(message)
        log.warning("Set aside %s: %s", place, error)
        named = "topic", "partition", "offset", "timestamp"
        facts = {name: getattr(message, name) for name in named}
        headers = [(name, str(fact).encode()) for name, fact in ({"reason": error} | facts).items()]
        original = (message.value or b"")[: self._room(self._names.rejected)]
        key = message.key and message.key[: topics.FRAMING_BYTES // 2]
        sender.send(self._names.rejected, original, key=key, headers=headers)
        self.rejected += 1
        self._metrics.set_aside(error.kind)
        return Rejection(reason=str(error), place=place)

    def _room(self, topic: str) -> int:
        return self._monitor.largest_messages[topic] - topics.FRAMING_BYTES


def _poll(reader: KafkaConsumer, wait_ms: int, most: int | None = None) -> topics.Polled:
    """A partition that was never read starts at 0, so what is gone from it is noticed."""
    # kafka-python 3.0 forgets a join that new metadata began, if a poll times out within it.
    # The worker would then stay outside its group for ever.
    if reader._coordinator.rejoining:
        reader._coordinator.request_rejoin()
    try:
        return dict(reader.poll(timeout_ms=wait_ms, max_records=most))
    except NoOffsetForPartitionError as error:
        for partition in error.args[0]:
            reader.seek(partition, 0)
        return {}
