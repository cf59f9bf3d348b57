"""The deltas topic, read in order from a library's own position."""

import logging
from contextlib import suppress
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError, LogTruncationError, OffsetOutOfRangeError
from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError, explain
from p2v_stream.events.delta import Delta, Origin, Rejection
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import Position
from p2v_stream.state.journal import Batch
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.monitoring.topic_monitor import TopicMonitor

REMEDY = "start once with --accept-loss and publish the missing events again."

log = logging.getLogger(__name__)


class _Envelope(BaseModel):
    origin: Origin | None = None


class DeltaReader:
    def __init__(
        self, settings: Settings, monitor: TopicMonitor, position: Position, accept_loss: bool
    ) -> None:
        self._settings, self._monitor, self._accept_loss = settings, monitor, accept_loss
        self._topic = topics.Topics.of(settings).deltas
        self.topic_id, self._position = monitor.topic_ids[self._topic], position
        if position.topic_id not in (None, self.topic_id):
            self._lose(
                f"{self._topic} is not the topic that this library was reading: it was re-created, "
                f"or the namespace or the cluster is another. Check both, or {REMEDY}"
            )
        self._partition = TopicPartition(self._topic, 0)
        self._reader: KafkaConsumer | None = None
        self.is_resuming = position.topic_id == self.topic_id
        self._applied = position.next_offset if self.is_resuming else 0
        self._fetched = 0  # the topic's end, as of the last fetch
        self._resumed: set[object] | None = None  # the sources that were met since a loss

    def poll(self, wait_ms: int) -> Batch | None:
        self._monitor.check(self._topic)
        try:
            self._reader = self._reader or self._connect()
            polled = topics.read_batch(self._reader.poll, wait_ms)
        except (OffsetOutOfRangeError, LogTruncationError):
            raise P2VError(
                f"{self._topic} no longer holds offset {self._position.next_offset}, which this "
                "library needs next: retention has removed it, or the topic was re-created. "
                f"Restore a newer state folder, or {REMEDY}"
            ) from None
        except KafkaError as error:
            log.warning("%s Trying again.", topics.failure(self._settings, error))
            self.close()
            return None
        self._fetched = self._reader.highwater(self._partition) or 0
        if not (messages := polled.get(self._partition)):
            if self._accept_loss:  # retention may have left nothing to read
                with suppress(KafkaError):
                    reached = self._reader.position(self._partition, timeout_ms=100)
                    self._applied = reached or self._applied
            return None
        deltas, start = list(map(self._parse, messages)), self._position.next_offset
        is_same = self._position.topic_id in (None, self.topic_id)
        if self._accept_loss and (messages[0].offset != start or not is_same):
            log.warning("Going on from offset %d, past what is lost", messages[0].offset)
            self._resumed = set()
        self._bridge(deltas)
        self._position = Position(
            topic_id=self.topic_id,
            next_offset=messages[-1].offset + 1,
            sources=self._sources_with(deltas),
        )
        return Batch(deltas=deltas, start=start, position=self._position)

    def confirm(self) -> None:
        """The last batch has been applied."""
        self._applied = self._position.next_offset

    def applied(self) -> int:
        """The offset before which all is applied, or accepted as lost."""
        return self._applied

    def end(self) -> int:
        """The reader alone would not know of what came after it last fetched."""
        return max(self._monitor.deltas_end, self._fetched)

    def lag(self) -> int:
        return max(self.end() - self.applied(), 0)

    def close(self) -> None:
        if self._reader:
            self._reader.close(timeout_ms=2000)
        self._reader = None

    def _connect(self) -> KafkaConsumer:
        reset = "earliest" if self._accept_loss else "none"
        reader = topics.consumer(self._settings, auto_offset_reset=reset)
        reader.assign([self._partition])
        is_same = self._position.topic_id == self.topic_id
        reader.seek(self._partition, self._position.next_offset if is_same else 0)
        return reader

    def _bridge(self, deltas: list[Delta]) -> None:
        """After a loss, each source's first delta must not wait for one that will never come."""
        for origin in (delta.origin for delta in deltas):
            source = origin and (origin.topic_id, origin.partition)
            if origin and self._resumed is not None and source not in self._resumed:
                self._resumed.add(source)
                origin.after = -1

    def _sources_with(self, deltas: list[Delta]) -> dict[str, str]:
        """A worker that was down while its topic was re-created cannot know. The library can."""
        sources = self._position.sources
        for origin in (delta.origin for delta in deltas):
            if origin and origin.topic_id not in sources:
                if origin.topic in sources.values():
                    self._lose(
                        f"{origin.topic} was re-created, and what was unread in it is lost. "
                        f"To go on, {REMEDY}"
                    )
                sources = sources | {origin.topic_id: origin.topic}
        return sources

    def _lose(self, problem: str) -> None:
        if not self._accept_loss:
            raise P2VError(problem)
        log.warning("Going on, as asked, although %s.", problem.partition(". ")[0])

    def _parse(self, message: Any) -> Delta:
        try:
            return Delta.model_validate_json(message.value or b"")
        except ValidationError as error:
            if any(problem["loc"] == ("version",) for problem in error.errors()):
                raise P2VError(f"{self._topic} holds newer deltas. Upgrade the trainer.") from None
            place = f"{self._topic} partition 0 offset {message.offset}"
            log.warning("Set aside %s, which is not a delta: %s", place, explain(error))
            delta = Delta(event=Rejection(reason=explain(error), place=place))
        with suppress(ValidationError):  # the deltas after it may depend on its offset
            delta.origin = _Envelope.model_validate_json(message.value or b"").origin
        return delta
