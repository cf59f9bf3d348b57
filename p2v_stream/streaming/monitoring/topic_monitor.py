"""Kafka's consumers notice neither an outage nor a topic that is made anew. This does."""

import logging
import time
from contextlib import closing
from threading import Event, Thread

from kafka.errors import KafkaError

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.monitoring.health import Health

PAUSE_SECONDS = 2
LOOKS_BEFORE_GONE = 3  # a broker that has just started may not know a topic yet

log = logging.getLogger(__name__)


class TopicMonitor:
    """Creates the topics once Kafka answers, and then looks at them every few seconds."""

    def __init__(self, settings: Settings, health: Health) -> None:
        topics.client_options(settings)  # bad settings fail here, and not on the thread
        self._settings, self._health = settings, health
        self.topic_ids: dict[str, str] = {}
        self.largest_messages: dict[str, int] = {}
        self.deltas_end = 0  # the offset after the last message
        self._misses: dict[str, int] = {}
        self._failure: P2VError | None = None
        self._warned, self._closed = False, Event()
        Thread(target=self._run, name="monitor", daemon=True).start()

    def wait_for_kafka(self, stop: Event) -> bool:
        while not (stop.is_set() or self._health.kafka_up):
            self.check()
            self._health.beat = time.time()
            time.sleep(0.05)
        return not stop.is_set()

    def check(self, *names: str) -> None:
        """Raises if any of these topics is no longer the one that it was."""
        if self._failure:
            raise self._failure
        for name in names:
            if self._misses.get(name, 0) >= LOOKS_BEFORE_GONE:
                raise P2VError(
                    f"The topic {name} was deleted or re-created, and what was unread in it is "
                    "lost. Start again with --accept-loss, and publish those events again."
                )

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        deltas = topics.Topics.of(self._settings).deltas
        while not self._closed.is_set():
            try:
                with closing(topics.admin(self._settings)) as admin:
                    if not self.topic_ids:
                        self.topic_ids = topics.ensure_topics(admin, self._settings)
                    while not self._closed.is_set():
                        names = list(self.topic_ids)
                        self.largest_messages = topics.largest_messages(admin, names)
                        if deltas in (ids := topics.ids_of(admin, names)):
                            self.deltas_end = topics.end_of(admin, deltas)
                        self._compare(ids)
                        self._closed.wait(PAUSE_SECONDS)
            except (KafkaError, OSError) as error:
                if not self._warned:
                    log.warning("%s Waiting for it.", topics.failure(self._settings, error))
                self._health.kafka_up, self._warned = False, True
                self._closed.wait(0.5)
            except P2VError as error:
                self._failure = error
                return

    def _compare(self, ids: dict[str, str]) -> None:
        for name, known in self.topic_ids.items():
            step = 1 if name not in ids else LOOKS_BEFORE_GONE
            self._misses[name] = 0 if ids.get(name) == known else self._misses.get(name, 0) + step
        if self._warned:
            log.info("Kafka is back")
        self._health.kafka_up, self._warned = True, False
