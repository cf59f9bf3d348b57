"""Health checks, Prometheus metrics and `p2v status`."""
