"""Runs the application until SIGTERM or Ctrl-C."""

import asyncio
import ipaddress
import logging
import os
import re
import signal
import socket
from pathlib import Path
from typing import NoReturn

import uvicorn

from p2v_stream.errors import P2VError
from p2v_stream.web.app import create_app
from p2v_stream.web.guards import host_name

GRACE_SECONDS = 3

log = logging.getLogger(__name__)


class CannotListen(P2VError):
    """The address is taken, or is not this machine's."""


class Server:
    """It takes its port when it is made, so that a mistake shows before any slow work."""

    def __init__(
        self, state: Path, host: str, port: int, token: str | None, allowed_hosts: list[str]
    ) -> None:
        if token is not None and not re.fullmatch(r"[!-~]+", token):
            raise P2VError("A token must be ASCII letters, digits or punctuation, with no spaces.")
        self._state, self._listener = state, _listen(host, port)
        bound, port = self._listener.getsockname()[:2]
        address, name = ipaddress.ip_address(bound), f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{port}"
        self.local_url = f"http://localhost:{port}" if address.is_unspecified else self.url
        self._is_public = not address.is_loopback and token is None
        hosts = hosts_to_answer(name, address.is_loopback, token, allowed_hosts)
        self._app = create_app(state, token, hosts)

    def run(self) -> NoReturn:
        server = uvicorn.Server(
            uvicorn.Config(
                self._app,
                lifespan="on",
                log_config=None,
                access_log=False,
                timeout_graceful_shutdown=GRACE_SECONDS,
            )
        )
        logging.getLogger("uvicorn").handlers = logging.getLogger("p2v_stream").handlers
        logging.getLogger("uvicorn.error").addFilter(_is_news)
        for number in (signal.SIGTERM, signal.SIGINT):  # Uvicorn raises it again once it is done
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))

        log.info("Serving %s at %s", self._state, self.url)
        if self._is_public:
            log.warning("Anyone who reaches this port can read the library. --token limits that.")
        server.run([self._listener])
        log.info("Stopped.")
        os._exit(0)  # a thread may still be drawing or fitting, which nobody waits for now


def hosts_to_answer(own: str, is_private: bool, token: str | None, allowed: list[str]) -> list[str]:
    if is_private or allowed:
        return list(map(host_name, ["localhost", own, *allowed]))
    if token is None:
        log.warning("A web page could read the library by DNS rebinding. Set --allowed-hosts.")
    return ["*"]


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise CannotListen(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener


def _is_news(record: logging.LogRecord) -> bool:
    """Uvicorn says how many requests a stop cut short, and need not trace each."""
    return not record.exc_info or record.exc_info[0] is not asyncio.CancelledError
