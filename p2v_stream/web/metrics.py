"""What the server exports to Prometheus. No label holds anything that a client chose."""

import time
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from p2v_stream.web.poller import FolderPoller

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, poller: FolderPoller) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "p2v_http_requests", "Requests answered", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "p2v_http_request_seconds",
            "From a request to the start of its answer",
            ["route"],
            buckets=SECONDS,
            registry=registry,
        )
        Gauge("p2v_http_papers", "Papers being served", registry=registry).set_function(
            lambda: poller.reader.n_papers or 0
        )
        Gauge(
            "p2v_http_following", "1 if the state folder is loaded and readable", registry=registry
        ).set_function(lambda: poller.is_loaded and not poller.problem)

    async def count(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        start, status = time.perf_counter(), 500
        try:
            response = await answer(request)
            status = response.status_code
            return response
        finally:
            route = getattr(request.scope.get("route"), "path", "other")
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(time.perf_counter() - start)

    async def export(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
