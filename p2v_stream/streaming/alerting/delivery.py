"""Sends alerts to Kafka and then records them, on a thread of its own.

A crash between the two sends them again, with the same keys. None is ever lost.
"""

import json
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import compress
from queue import Queue
from threading import Event, Thread
from typing import NamedTuple

from kafka.errors import KafkaError

from p2v_stream.alerts.reasons import Alert
from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.alerts import AlertFile, Match, Progress
from p2v_stream.streaming.connections import topics

MOST_QUEUED = 4
PATIENCE_SECONDS, RETRY_SECONDS, CLOSING_SECONDS = 15, 2, 5

log = logging.getLogger(__name__)


class Outgoing(NamedTuple):
    alerts: list[Alert]
    matches: list[Match]  # of each alert
    progress: Progress


class Delivery:
    def __init__(self, settings: Settings, file: AlertFile) -> None:
        self._settings, self._file, self._topic = settings, file, topics.Topics.of(settings).alerts
        self._queue: Queue[Outgoing | None] = Queue()
        self._queued_at: deque[float] = deque()  # of each that is not yet recorded
        self._sender: topics.Sender | None = None
        self._abandoned = Event()
        self.n_sent, self._is_failing = 0, False
        self._thread = Thread(target=self._run, name="alerts", daemon=True)
        self._thread.start()

    @property
    def has_room(self) -> bool:
        return self._queue.qsize() < MOST_QUEUED

    @property
    def behind_since(self) -> float | None:
        return next(iter(self._queued_at.copy()), None)

    def send(self, outgoing: Outgoing) -> None:
        self._queued_at.append(time.time())
        self._queue.put(outgoing)

    def close(self) -> None:
        """What is not delivered by then is matched again by the next trainer."""
        self._queue.put(None)
        self._thread.join(CLOSING_SECONDS)
        self._abandoned.set()

    def _run(self) -> None:
        while not self._abandoned.is_set() and (outgoing := self._queue.get()):
            self._until_done(partial(self._produce, outgoing))
            self._until_done(partial(self._file.record, outgoing.matches, outgoing.progress))
            self._queued_at.popleft()
        self._disconnect()

    def _until_done(self, step: Callable[[], None]) -> None:
        while not self._abandoned.is_set():
            try:
                with topics.kafka_errors(self._settings):
                    step()
            except (P2VError, OSError) as error:
                if not self._is_failing:
                    log.warning("Alerts are waiting. %s", error)
                self._is_failing = True
                self._disconnect()
                self._abandoned.wait(RETRY_SECONDS)
            else:
                self._is_failing = False
                return

    def _produce(self, outgoing: Outgoing) -> None:
        if alerts := [*compress(outgoing.alerts, self._file.lacks(outgoing.matches))]:
            sender = self._sender = self._sender or self._connect()
            for alert in alerts:
                key = f"{alert['interest']}\t{alert['id']}"  # no name holds a tab
                sender.send(self._topic, json.dumps(alert).encode(), key=key.encode())
            sender.confirm()
            self.n_sent += len(alerts)

    def _connect(self) -> topics.Sender:
        """Only now is the topic made, so a trainer with no interests needs no right to it."""
        with closing(topics.admin(self._settings)) as admin:
            if self._topic not in admin.list_topics():
                topics.create_topic(admin, self._topic, configs={})
                admin.wait_for_topics([self._topic])
        return topics.Sender(self._settings, PATIENCE_SECONDS)

    def _disconnect(self) -> None:
        with suppress(KafkaError, OSError):
            if self._sender:
                self._sender.close()
        self._sender = None
