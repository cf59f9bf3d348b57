"""What the services export to Prometheus."""

import logging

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
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings

NORMS_SAMPLED = 2000
QUANTILES = (0.5, 0.9, 0.99)
LATENCIES = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)

log = logging.getLogger(__name__)


def serve(registry: CollectorRegistry, settings: Settings) -> None:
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
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.events = Counter("p2v_ingest_events", "Events made into deltas", registry=registry)
        self.rejected = Counter("p2v_ingest_rejected", "Messages set aside", registry=registry)
        self.lag = Gauge("p2v_ingest_lag_messages", "Messages not yet read", registry=registry)


class TrainerMetrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.events = Counter("p2v_trainer_events", "Deltas read", registry=registry)
        self.lag = Gauge("p2v_trainer_lag_messages", "Deltas not yet read", registry=registry)
        self.latency = Histogram(
            "p2v_vector_latency_seconds",
            "From a paper's message to its vector in Redis",
            buckets=LATENCIES,
            registry=registry,
        )
        self.pairs = Counter("p2v_pairs_trained", "Positive pairs", ["source"], registry=registry)
        self._owed = Gauge("p2v_pairs_owed", "Training still to be done", registry=registry)
        self._size = Gauge("p2v_library_size", "What the library holds", ["of"], registry=registry)
        self._norms = Gauge(
            "p2v_vector_norm",
            "The lengths of a sample of rows",
            ["rows", "table", "quantile"],
            registry=registry,
        )

    def measure(self, engine: Engine) -> None:
        self._owed.set(engine.schedule.owed)
        for name, count in engine.library.counts().items():
            self._size.labels(name).set(count)
        for rows, embedding in (("papers", engine.papers), ("words", engine.words)):
            for name, table in (("input", embedding.v), ("output", embedding.u)):
                norms = np.linalg.norm(table.vectors[:: len(table) // NORMS_SAMPLED + 1], axis=1)
                values = np.quantile(norms, QUANTILES) if len(norms) else np.zeros(len(QUANTILES))
                for quantile, value in zip(QUANTILES, values, strict=True):
                    self._norms.labels(rows, name, quantile).set(value)
