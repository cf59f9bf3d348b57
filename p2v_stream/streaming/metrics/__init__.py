"""What the services export to Prometheus."""

from p2v_stream.streaming.metrics.ingest import IngestMetrics
from p2v_stream.streaming.metrics.trainer import TrainerMetrics

__all__ = ["IngestMetrics", "TrainerMetrics"]
