"""Events to deltas. A worker keeps no state, so any number can share the input topics."""

import logging
from contextlib import closing
from itertools import chain
from threading import Event
from typing import Any

from p2v_stream.events.delta import Origin, Rejection, to_delta
from p2v_stream.events.schema import InvalidEvent, parse_event
from p2v_stream.settings import Settings
from p2v_stream.streaming import topics
from p2v_stream.streaming.metrics import IngestMetrics, serve
from p2v_stream.streaming.pacing import Every

log = logging.getLogger(__name__)


def run_ingest(settings: Settings, stop: Event) -> None:
    metrics, names = IngestMetrics(), topics.Topics.of(settings)
    serve(metrics.registry, settings)
    with topics.kafka_errors(settings):
        topic_ids = topics.create_topics(settings)
        reader = topics.consumer(
            settings,
            group_id=f"{settings.namespace}.ingest",
            auto_offset_reset="earliest",
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1000,
        )
        with closing(reader), closing(topics.Sender(settings)) as sender:
            reader.subscribe([names.papers, names.citations])
            log.info("Reading %s and %s", names.papers, names.citations)
            worker, measuring = _Worker(names, topic_ids, sender, metrics), Every(1)
            while not stop.is_set():
                if messages := list(chain.from_iterable(reader.poll(timeout_ms=200).values())):
                    for message in messages:
                        worker.forward(message)
                    sender.confirm()
                    reader.commit_async()  # if this is lost, the trainer skips the repeats
                if measuring.is_due():
                    metrics.lag.set(topics.lag_of(reader))
    log.info("Stopped after %d events; %d set aside", worker.events, worker.rejected)


class _Worker:
    def __init__(
        self,
        names: topics.Topics,
        topic_ids: dict[str, str],
        sender: topics.Sender,
        metrics: IngestMetrics,
    ) -> None:
        self._names, self._topic_ids = names, topic_ids
        self._sender, self._metrics = sender, metrics
        self.events = self.rejected = 0

    def forward(self, message: Any) -> None:
        origin = Origin(
            topic_id=self._topic_ids[message.topic],
            partition=message.partition,
            offset=message.offset,
            time=message.timestamp / 1000,
        )
        try:
            delta = to_delta(parse_event(message.value or b""), origin).to_json()
            if len(delta) > topics.MAX_MESSAGE_BYTES:
                raise InvalidEvent("too long once it is tokenised")
            self.events += 1
            self._metrics.events.inc()
        except InvalidEvent as error:
            delta = to_delta(self._set_aside(message, str(error)), origin).to_json()
        self._sender.send(self._names.deltas, delta, partition=0)

    def _set_aside(self, message: Any, reason: str) -> Rejection:
        place = f"{message.topic} partition {message.partition} offset {message.offset}"
        log.warning("Set aside %s: %s", place, reason)
        facts = {name: getattr(message, name) for name in ("topic", "partition", "offset")}
        headers = [
            (name, str(fact).encode()) for name, fact in ({"reason": reason} | facts).items()
        ]
        original = (message.value or b"")[: topics.MAX_MESSAGE_BYTES]
        self._sender.send(self._names.rejected, original, key=message.key, headers=headers)
        self.rejected += 1
        self._metrics.rejected.inc()
        return Rejection(reason=reason, place=place)
