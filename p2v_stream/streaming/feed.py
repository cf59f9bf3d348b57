"""The deltas topic, read in order from a library's own position."""

import logging
from typing import Any

from kafka import TopicPartition
from kafka.errors import OffsetOutOfRangeError
from pydantic import ValidationError

from p2v_stream.errors import P2VError, explain
from p2v_stream.events.delta import Delta, Rejection
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import Position
from p2v_stream.state.journal import Batch
from p2v_stream.streaming import topics

LARGEST_BATCH = 500

log = logging.getLogger(__name__)


class Feed:
    def __init__(self, settings: Settings, position: Position) -> None:
        self._topic = topics.Topics.of(settings).deltas
        self._topic_id = topics.create_topics(settings)[self._topic]
        if position.topic_id not in (None, self._topic_id):
            raise P2VError(
                f"{self._topic} is not the topic that this library was reading: it was re-created, "
                "or the namespace or the cluster is another. Check both, or use a new state folder."
            )
        self._partition = TopicPartition(self._topic, 0)
        self._reader = topics.consumer(settings, auto_offset_reset="none")
        self._reader.assign([self._partition])
        self._reader.seek(self._partition, position.next_offset)

    def poll(self, wait_ms: int) -> Batch | None:
        try:
            polled = self._reader.poll(timeout_ms=wait_ms, max_records=LARGEST_BATCH)
        except OffsetOutOfRangeError:
            raise P2VError(
                f"{self._topic} no longer holds the deltas that this library needs next. Restore a "
                "newer state folder, or publish the papers again under a new namespace."
            ) from None
        if not (messages := polled.get(self._partition)):
            return None
        position = Position(topic_id=self._topic_id, next_offset=messages[-1].offset + 1)
        return Batch(deltas=list(map(self._parse, messages)), position=position)

    def lag(self) -> int:
        return topics.lag_of(self._reader)

    def close(self) -> None:
        self._reader.close()

    def _parse(self, message: Any) -> Delta:
        try:
            return Delta.model_validate_json(message.value or b"")
        except ValidationError as error:
            if any(problem["loc"] == ("version",) for problem in error.errors()):
                raise P2VError(f"{self._topic} holds newer deltas. Upgrade the trainer.") from None
            place = f"{self._topic} partition 0 offset {message.offset}"
            log.warning("Set aside %s, which is not a delta: %s", place, explain(error))
            return Delta(event=Rejection(reason=explain(error), place=place))
