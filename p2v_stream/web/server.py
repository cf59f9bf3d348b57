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


def run_server(
    state: Path, host: str, port: int, token: str | None, allowed_hosts: list[str]
) -> NoReturn:
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise P2VError("A token must be ASCII letters, digits or punctuation, with no spaces.")
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        name = f"[{host}]" if ":" in host else host
        is_private = ipaddress.ip_address(address).is_loopback
        app = create_app(state, token, hosts_to_answer(name, is_private, token, allowed_hosts))
        server = uvicorn.Server(
            uvicorn.Config(
                app,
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

        log.info("Serving %s at http://%s:%d", state, name, port)
        if not is_private and token is None:
            log.warning("Anyone who reaches this port can read the library. --token limits that.")
        server.run([listener])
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
        raise P2VError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener


def _is_news(record: logging.LogRecord) -> bool:
    """Uvicorn says how many requests a stop cut short, and need not trace each."""
    return not record.exc_info or record.exc_info[0] is not asyncio.CancelledError
