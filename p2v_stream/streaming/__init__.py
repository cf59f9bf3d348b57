"""The services. A paper passes through `ingest`, `trainer` and `publishing`, and ends in `sinks`.

`connections` has the clients for Kafka and Redis, and `monitoring` the metrics and health checks.
"""
