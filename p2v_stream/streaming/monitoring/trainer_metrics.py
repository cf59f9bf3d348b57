"""The trainer's metrics. Its loop calls these hooks, so each is quick at any size of library."""

import collections
import time
from collections.abc import Callable

import numpy as np
from prometheus_client import Histogram

from p2v_stream.events.delta import Delta, Rejection
from p2v_stream.events.schema import Paper
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.streaming.monitoring import samples
from p2v_stream.streaming.monitoring.endpoints import serve
from p2v_stream.streaming.monitoring.health import Health, age
from p2v_stream.streaming.monitoring.heartbeat import Measurements, start_heartbeat
from p2v_stream.streaming.monitoring.quality import WINDOW, Quality
from p2v_stream.streaming.monitoring.registry import Readings, Registry
from p2v_stream.streaming.pacing import TimeShare

LATENCIES = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
SOURCES = ("word_context", "paper_word", "links", "sentences")
QUALITY_SHARE, SAMPLES_SHARE, DRIFT_SHARE = 0.015, 0.01, 0.002  # of the time


class TrainerMetrics:
    def __init__(self, settings: Settings, health: Health) -> None:
        self._measured, self._rng = Measurements(), np.random.default_rng()
        self._quality = Quality(self._rng)
        self._scoring, self._sampling, self._comparing = TimeShare(), TimeShare(), TimeShare()
        self._drift_sample: samples.DriftSample | None = None
        self._norms: Readings = {}
        self._losses: Readings = {}
        self._drift: Readings = {}
        self._staleness: Readings = {}
        self._has_changed = True

        health.is_trainer = True
        registry = Registry(health)
        self._export_flow(registry, health)
        self._export_model(registry)
        self._export_storage(registry, health, settings)
        start_heartbeat(settings, health, self._measured)
        serve(registry, health, settings)

    def arriving(self, model: Model, deltas: list[Delta]) -> None:
        """Before the model has seen them."""
        self._arrivals.inc(len(deltas))
        self._has_changed = True
        if self._scoring.allows(QUALITY_SHARE):
            with self._scoring.spending():
                self._scored.inc(len(self._quality.score(model, deltas)))
            if self._quality.n_scored >= WINDOW:
                self._measured.quality = self._quality.recent

    def latency_timer(self, deltas: list[Delta]) -> Callable[[], None]:
        """What to call once the batch is in Redis."""
        sent = [d.origin.time for d in deltas if d.origin and type(d.event) is Paper]

        def observe() -> None:
            now = time.time()
            for moment in sent:
                self._latency.observe(max(now - moment, 0))

        return observe

    def applied(self, deltas: list[Delta]) -> None:
        self._measured.messages += len(deltas)
        self._measured.rejected += sum(type(delta.event) is Rejection for delta in deltas)

    def trained(self, pairs: collections.Counter[str]) -> None:
        self._has_changed = True
        for source, count in pairs.items():
            self._pairs.labels(source).inc(count)

    def saved(self, seconds: float) -> None:
        self._measured.saved_at, self._measured.save_seconds = time.time(), seconds

    def swept(self, model: Model, seconds: float) -> None:
        """Once all that the sweep released has been published."""
        self._measured.published_at, self._measured.publish_seconds = time.time(), seconds
        self._has_changed = True
        if self._drift_sample and self._comparing.allows(DRIFT_SHARE):
            with self._comparing.spending():
                self._drift = self._drift_sample.drift(model)
                self._drift_sample = samples.DriftSample(model, self._rng)

    def rolled_back(self) -> None:
        self._rollbacks.inc()
        self.model_replaced()

    def model_replaced(self) -> None:
        self._drift_sample, self._has_changed = None, True

    def measure(self, model: Model, pairs_owed: int) -> None:
        """Once a second."""
        if self._has_changed and self._sampling.allows(SAMPLES_SHARE):
            with self._sampling.spending():
                self._norms = samples.norms(model)
                self._staleness = samples.staleness(model, self._rng)
                self._losses = samples.losses(model.samplers, self._rng)
                if not (self._drift_sample and len(self._drift_sample.rows)):
                    self._drift_sample = samples.DriftSample(model, self._rng)
            self._has_changed = False
            self._measured.rare_norm = self._norms.get(samples.RARE_NORM)
            limit = samples.rare_norm_limit(model.samplers.params, model.provisional)
            self._measured.rare_norm_limit = limit
        self._measured.pairs_owed, self._measured.library = pairs_owed, model.library.counts()

    def _export_flow(self, registry: Registry, health: Health) -> None:
        self._arrivals = registry.counter("trainer_events", "Deltas read")
        registry.reading("trainer_lag_messages", "Deltas not yet read", lambda: health.lag)
        registry.reading("trainer_silence_seconds", "Since the loop came round", health.silence)
        self._latency = Histogram(
            "p2v_vector_latency_seconds",
            "From a paper's message to its vector in Redis",
            buckets=LATENCIES,
            registry=registry,
        )
        registry.readings(
            "sink_lag_seconds",
            "Since the sink last had every paper, correction and deletion",
            ["sink"],
            lambda: {(name,): lag for name, lag in health.sink_lags().items()},
        )
        registry.totals(
            "sink_writes",
            "Papers sent to the sink",
            ["sink"],
            lambda: {(name,): sink.n_written for name, sink in [*health.sinks.items()]},
        )
        registry.reading(
            "vector_set_ratio",
            "The share of the papers that can be suggested which the vector set has",
            lambda: (
                (found := health.vector_set) and min(found.members / (found.suggestible or 1), 1)
            ),
        )
        registry.reading(
            "vector_set_complete",
            "1 if it has been filled, and is at most a few seconds behind",
            lambda: (found := health.vector_set) and found.is_complete,
        )
        self._pairs = registry.counter("pairs_trained", "Positive pairs", "source")
        for source in SOURCES:
            self._pairs.labels(source)
        registry.reading(
            "pairs_owed", "Training still to be done", lambda: self._measured.pairs_owed
        )

    def _export_model(self, registry: Registry) -> None:
        labels = ["rows", "table", "frequency", "quantile"]
        registry.readings("vector_norm", "Lengths of a sample of rows", labels, lambda: self._norms)
        registry.reading(
            "rare_norm_limit",
            "The median input vector of rare papers stays below this while decay works",
            lambda: self._measured.rare_norm_limit,
        )
        registry.readings("loss", "Of a pair with its negatives", ["source"], lambda: self._losses)
        registry.readings(
            "drift", "Cosine distance moved between snapshots", ["quantile"], lambda: self._drift
        )
        registry.readings(
            "staleness",
            "Cosine distance from a published vector to the trained one",
            ["quantile"],
            lambda: self._staleness,
        )
        registry.reading(
            "live_quality_ratio",
            f"How often a hidden part of a paper beats a random paper, in the last {WINDOW} scored",
            lambda: self._quality.recent,
        )
        self._scored = registry.counter("live_quality_papers", "Arriving papers that were scored")
        self._rollbacks = registry.counter("rollbacks", "Returns to a checkpoint after a NaN")

    def _export_storage(self, registry: Registry, health: Health, settings: Settings) -> None:
        measured, reading = self._measured, registry.reading
        registry.readings(
            "library_size",
            "What the library holds",
            ["of"],
            lambda: {(name,): count for name, count in measured.library.items()},
        )
        reading(
            "checkpoint_timestamp_seconds", "When the last one ended", lambda: measured.saved_at
        )
        reading("checkpoint_duration_seconds", "What the last took", lambda: measured.save_seconds)
        reading("checkpoint_interval_seconds", "The setting", lambda: settings.checkpoint_seconds)
        reading(
            "snapshot_timestamp_seconds", "When the last one ended", lambda: measured.published_at
        )
        reading("snapshot_duration_seconds", "What the last took", lambda: measured.publish_seconds)
        reading(
            "unsaved_seconds",
            "The age of the oldest change that no checkpoint holds",
            lambda: age(health.unsaved_since) or 0,
        )
        reading(
            "unpublished_seconds",
            "The age of the oldest published change that Redis's hashes lack",
            lambda: age(health.unpublished_since) or 0,
        )
