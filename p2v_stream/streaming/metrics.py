"""What the services export to Prometheus."""

import collections
import logging
import time

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    start_http_server,
)

from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta
from p2v_stream.events.schema import Fault, Paper
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.streaming.vitals import Vitals

NORMS_SAMPLED = 2000
QUANTILES = (0.5, 0.9, 0.99)
LATENCIES = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)

log = logging.getLogger(__name__)


def _serve(registry: CollectorRegistry, settings: Settings) -> None:
    ProcessCollector(registry=registry)
    host, port = settings.metrics_host, settings.metrics_port
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise P2VError(
            f"Metrics cannot listen on {host}:{port}: {error.strerror}. "
            "Give each process its own --metrics-port."
        ) from None
    log.info("Metrics are at http://%s:%d/metrics", host, server.server_port)


class IngestMetrics:
    def __init__(self, settings: Settings, vitals: Vitals) -> None:
        registry = CollectorRegistry()
        self._events = Counter("p2v_ingest_events", "Events made into deltas", registry=registry)
        self._rejected = Counter(
            "p2v_ingest_rejected", "Messages set aside", ["reason"], registry=registry
        )
        lag = Gauge("p2v_ingest_lag_messages", "Messages not yet read", registry=registry)
        lag.set_function(lambda: vitals.lag)
        _serve(registry, settings)

    def passed(self) -> None:
        self._events.inc()

    def set_aside(self, fault: Fault) -> None:
        self._rejected.labels(fault).inc()


class TrainerMetrics:
    """The trainer's loop calls these, so each must be quick."""

    def __init__(self, settings: Settings, vitals: Vitals) -> None:
        registry = CollectorRegistry()

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(f"p2v_{name}", text, labels, registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"p2v_{name}", text, labels, registry=registry)

        self._arrivals = counter("trainer_events", "Deltas read")
        gauge("trainer_lag_messages", "Deltas not yet read").set_function(lambda: vitals.lag)
        self._latency = Histogram(
            "p2v_vector_latency_seconds",
            "From a paper's message to its vector in Redis",
            buckets=LATENCIES,
            registry=registry,
        )
        self._pairs = counter("pairs_trained", "Positive pairs", "source")
        self._rollbacks = counter("rollbacks", "Returns to a checkpoint after a value not finite")
        self._owed = gauge("pairs_owed", "Training still to be done")
        self._size = gauge("library_size", "What the library holds", "of")
        self._norms = gauge(
            "vector_norm", "Lengths of a sample of rows", "rows", "table", "quantile"
        )
        self._checkpoint = gauge("checkpoint_duration_seconds", "What the last checkpoint took")
        self._snapshot = gauge("snapshot_duration_seconds", "What the last snapshot took")
        _serve(registry, settings)

    def arriving(self, engine: Engine, deltas: list[Delta]) -> None:
        """Before the engine has seen them."""
        self._arrivals.inc(len(deltas))

    def applied(self, deltas: list[Delta], published: bool) -> None:
        now = time.time()
        for delta in deltas:
            if published and delta.origin and isinstance(delta.event, Paper):
                self._latency.observe(max(now - delta.origin.time, 0))

    def trained(self, pairs: collections.Counter[str]) -> None:
        for source, count in pairs.items():
            self._pairs.labels(source).inc(count)

    def saved(self, seconds: float) -> None:
        self._checkpoint.set(seconds)

    def published(self, engine: Engine, seconds: float) -> None:
        """After each whole snapshot."""
        self._snapshot.set(seconds)

    def rolled_back(self) -> None:
        self._rollbacks.inc()

    def measure(self, engine: Engine) -> None:
        """Once a second."""
        self._owed.set(engine.schedule.owed)
        for name, count in engine.library.counts().items():
            self._size.labels(name).set(count)
        for rows, embedding in (("papers", engine.papers), ("words", engine.words)):
            for name, table in (("input", embedding.v), ("output", embedding.u)):
                norms = np.linalg.norm(table.vectors[:: len(table) // NORMS_SAMPLED + 1], axis=1)
                values = np.quantile(norms, QUANTILES) if len(norms) else np.zeros(len(QUANTILES))
                for quantile, value in zip(QUANTILES, values, strict=True):
                    self._norms.labels(rows, name, quantile).set(value)
