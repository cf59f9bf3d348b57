"""Takes a deleted paper's earlier versions out of the rejected topic.

Kafka deletes only from a partition's start, so the other messages are first copied to its end.
"""

import logging
import time
from contextlib import ExitStack, closing
from threading import Event, Lock, Thread
from typing import Any, NamedTuple

from kafka.errors import KafkaError

from p2v_stream.events.broken import ids_in
from p2v_stream.events.ids import canonical_id
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.ingest.rejected import assign_all, facts_of, messages_before
from p2v_stream.streaming.pacing import TimeShare

SHARE = 0.1  # of the time at most, since each pass reads the whole topic
PAUSE_SECONDS = 2
MEMORY_SECONDS = 60  # another partition, or another worker's copy, may bring a version late
CLOSING_SECONDS = 5

log = logging.getLogger(__name__)


class _Deletion(NamedTuple):
    partition: tuple[str, str]
    offset: int
    timestamp: int
    noted_at: float

    def follows(self, rejected: Any) -> bool:
        facts = facts_of(rejected)
        if (facts.get("topic"), facts.get("partition")) == self.partition:
            return int(facts["offset"]) < self.offset
        return int(facts.get("timestamp", rejected.timestamp)) <= self.timestamp


class RejectedPurger:
    """Works on a thread of its own. What it misses, the topic's retention removes."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._names = settings, topics.Topics.of(settings)
        self._deletions: dict[str | bytes, _Deletion] = {}
        self._lock, self._closed = Lock(), Event()
        self._thread = Thread(target=self._run, name="purger", daemon=True)
        self._thread.start()

    def note_deletion(self, id: str, message: Any) -> None:
        partition = message.topic, str(message.partition)
        deletion = _Deletion(partition, message.offset, message.timestamp, time.monotonic())
        with self._lock:
            self._deletions[canonical_id(id)] = deletion
            if _is_row_key(message.key):
                self._deletions[message.key] = deletion

    def close(self) -> None:
        self._closed.set()
        self._thread.join(CLOSING_SECONDS)

    def _run(self) -> None:
        budget, has_warned, is_last = TimeShare(PAUSE_SECONDS), False, False
        while not is_last:
            is_last = self._closed.wait(0.5)
            if not (self._deletions and (is_last or budget.allows(SHARE))):
                continue
            with self._lock:
                deletions, stale = self._deletions.copy(), time.monotonic() - MEMORY_SECONDS
            try:
                with budget.spending():
                    self._purge(deletions)
            except (KafkaError, OSError) as error:
                if not has_warned:
                    cause = topics.failure(self._settings, error)
                    log.warning("Deleted papers may stay in %s. %s", self._names.rejected, cause)
                has_warned = True
                if getattr(error, "retriable", True):
                    continue
            with self._lock:
                self._deletions = {k: d for k, d in self._deletions.items() if d.noted_at > stale}

    def _purge(self, deletions: dict[str | bytes, _Deletion]) -> None:
        def is_deleted(message: Any) -> bool:
            names = deletions.keys() & self._names_in(message)
            return any(deletions[name].follows(message) for name in names)

        settings, topic = self._settings, self._names.rejected
        with ExitStack() as stack:
            reader = topics.consumer(settings, auto_offset_reset="earliest")
            stack.callback(reader.close)
            ends = assign_all(reader, topic)
            if not ends or not any(map(is_deleted, messages_before(reader, ends))):
                return
            admin = stack.enter_context(closing(topics.admin(settings)))
            admin.delete_records(dict.fromkeys(ends, 0))  # without the right, copy nothing
            sender = stack.enter_context(closing(topics.Sender(settings)))
            # Or a message that is copied again and again would never expire.
            life = int(topics.config_of(admin, [topic], "retention.ms").get(topic, -1))
            oldest = 1000 * time.time() - life if life >= 0 else 0
            for one in messages_before(reader, ends):
                if one.timestamp >= oldest and not is_deleted(one):
                    same = {"key": one.key, "headers": one.headers, "timestamp_ms": one.timestamp}
                    sender.send(topic, one.value, **same)
            sender.confirm()
            admin.delete_records(ends)

    def _names_in(self, message: Any) -> set[str | bytes]:
        """The paper whose text it holds: by its own word, or else by its key."""
        names: set[str | bytes] = set(ids_in(message.value or b""))
        if message.key and facts_of(message).get("topic") == self._names.papers:
            if _is_row_key(message.key):
                names.add(message.key)
            elif not names:
                names.add(canonical_id(message.key.decode(errors="replace")))
        return names


def _is_row_key(key: bytes | None) -> bool:
    """A database's changes to one row share it, whichever column holds the id."""
    return key is not None and key.startswith(b"{")
