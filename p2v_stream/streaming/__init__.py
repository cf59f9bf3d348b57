"""Kafka and Redis around the engine: publish, then ingest, then the trainer and its mirror."""
