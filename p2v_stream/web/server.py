"""Runs the application until SIGTERM or Ctrl-C."""

import asyncio
import ipaddress
import logging
import os
import re
import signal
import socket
from collections.abc import Sequence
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
        self,
        state: Path,
        host: str,
        port: int,
        token: str | None = None,
        allowed_hosts: Sequence[str] = (),
        is_public: bool = False,
        write_token: str | None = None,
    ) -> None:
        if any(
            one is not None and not re.fullmatch(r"[!-~]+", one) for one in (token, write_token)
        ):
            raise P2VError("A token must be ASCII letters, digits or punctuation, with no spaces.")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            found = socket.getaddrinfo(host or None, port, family, flags=socket.AI_PASSIVE)[0][4]
            address = ipaddress.ip_address(found[0])
            if not (address.is_loopback or token or is_public):
                raise P2VError(
                    f"Anyone who reaches {address} could read the library. Set P2V_TOKEN to "
                    "require a token or, if the library is public, give --public (P2V_PUBLIC=true)."
                )
            self._listener = socket.create_server(found, family=family)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", error)
            raise CannotListen(
                f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port."
            ) from None
        self._listener.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )  # or answers wait 40 ms
        port, name = self._listener.getsockname()[1], f"[{host}]" if ":" in host else host
        self._state, self.url = state, f"http://{name}:{port}"
        self.local_url = f"http://localhost:{port}" if address.is_unspecified else self.url
        # Off loopback, DNS rebinding gains nothing: the library is public, or needs the token.
        hosts = [name, *allowed_hosts] if address.is_loopback or allowed_hosts else ["*"]
        self._app = create_app(state, token, list(map(host_name, hosts)), write_token)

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
        server.run([self._listener])
        log.info("Stopped.")
        os._exit(0)  # a thread may still be drawing or fitting, which nobody waits for now


def _is_news(record: logging.LogRecord) -> bool:
    """Uvicorn says how many requests a stop cut short, and need not trace each."""
    return not record.exc_info or record.exc_info[0] is not asyncio.CancelledError
