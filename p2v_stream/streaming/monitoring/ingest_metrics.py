"""An ingest worker's metrics."""

from typing import get_args

from p2v_stream.events.schema import Fault
from p2v_stream.settings import Settings
from p2v_stream.streaming.monitoring.endpoints import serve
from p2v_stream.streaming.monitoring.health import Health
from p2v_stream.streaming.monitoring.registry import Registry


class IngestMetrics:
    def __init__(self, settings: Settings, health: Health) -> None:
        registry = Registry(health)
        self._events = registry.counter("ingest_events", "Events made into deltas")
        self._rejected = registry.counter("ingest_rejected", "Messages set aside", "reason")
        for fault in get_args(Fault):  # `increase` misses a burst in a series that starts with it
            self._rejected.labels(fault)
        registry.reading("ingest_lag_messages", "Messages not yet read", lambda: health.lag)
        registry.reading("ingest_silence_seconds", "Since the loop came round", health.silence)
        serve(registry, health, settings)

    def passed(self) -> None:
        self._events.inc()

    def set_aside(self, fault: Fault) -> None:
        self._rejected.labels(fault).inc()
