"""/metrics, /healthz and /readyz, on a service's metrics port."""

import logging
import socket
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from threading import Thread

from prometheus_client import CollectorRegistry, MetricsHandler

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.streaming.monitoring.health import Health

log = logging.getLogger(__name__)


def serve(metrics: CollectorRegistry, health: Health, settings: Settings) -> None:
    checks = {"/healthz": health.not_live, "/readyz": health.not_ready}

    class Handler(MetricsHandler):
        registry, timeout = metrics, 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path not in checks:
                self._say(HTTPStatus.NOT_FOUND, "There are /metrics, /healthz and /readyz.")
            elif reason := checks[path]():
                self._say(HTTPStatus.SERVICE_UNAVAILABLE, reason)
            else:
                self._say(HTTPStatus.OK, "ok")

        def _say(self, status: HTTPStatus, text: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

    host, port = settings.metrics_host, settings.metrics_port
    try:
        server = _Server(host, port, Handler)
    except OSError as error:
        raise P2VError(
            f"Metrics cannot listen on {host}:{port}: {error.strerror}. "
            "Give each process its own --metrics-port."
        ) from None
    Thread(target=server.serve_forever, name="metrics", daemon=True).start()
    log.info("Metrics are at http://%s:%d/metrics", host, server.server_port)


class _Server(ThreadingHTTPServer):
    def __init__(self, host: str, port: int, handler: type[MetricsHandler]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), handler)

    def handle_error(self, *_: object) -> None:
        log.debug("A request failed", exc_info=True)  # as when a scraper hangs up
