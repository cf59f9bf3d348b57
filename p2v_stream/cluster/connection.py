"""Connects to a Ray cluster, or starts a private one."""

import logging
import os
import re
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import ray
from ray._private import ray_constants, services

from p2v_stream.errors import P2VError

LOCAL, AUTO = "local", "auto"
CONNECT_SECONDS = 5
HTTP2_GREETING, HTTP2_SETTINGS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"\x04"
ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # on any system, whatever its name says
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}


@contextmanager
def connected(address: str, n_cpus: int) -> Iterator[None]:
    """A private cluster gets `n_cpus`. A connection that this process already has is kept."""
    with ExitStack() as stack:
        if ray.is_initialized():
            if address != AUTO:
                raise P2VError(f"This process is connected to Ray. Give the address {AUTO!r}.")
        elif address == LOCAL:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            stack.callback(ray.shutdown)
            _start(home, n_cpus)
        else:
            stack.callback(ray.shutdown)
            _connect(address)
        yield


def private_variables(home: Path) -> dict[str, str]:
    """They keep the nodes that are started with them on loopback, and off the network.

    Even with its usage reports off, a head node asks the cloud providers' metadata addresses
    where it runs, unless its home has the file that this writes.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    at_home = {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}
    return at_home | ON_LOOPBACK | {"RAY_USAGE_STATS_ENABLED": "0"}


def _start(home: Path, n_cpus: int) -> None:
    variables, before = private_variables(home) | _token(), dict(os.environ)
    was_enabled = ray_constants.ENABLE_RAY_CLUSTER  # `ON_LOOPBACK`, as Ray read it on import
    os.environ.update(variables)
    ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        ray.init(LOCAL, num_cpus=n_cpus, num_gpus=0, include_dashboard=False, **_QUIET)
    except RuntimeError as error:
        raise P2VError(f"A private Ray cluster cannot be started: {error}") from None
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = was_enabled
        for name in variables:
            os.environ.update({name: before[name]}) if name in before else os.environ.pop(name)


@cache
def _token() -> dict[str, str]:
    """Ray lets a process use only one, so the user's comes first. It keeps other users out."""
    if not {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}.isdisjoint(os.environ):
        return {}
    if (saved := Path.home() / ".ray/auth_token").exists():
        return {"RAY_AUTH_TOKEN_PATH": str(saved)}
    return {"RAY_AUTH_TOKEN": secrets.token_hex()}


def _connect(address: str) -> None:
    try:
        head = services.canonicalize_bootstrap_address(AUTO) if address == AUTO else address
        if not (found := re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", head or "")):
            raise P2VError(
                f"{address!r} is not the address of a Ray cluster. Run this on one of its nodes, "
                f"and give its head's HOST:PORT or {AUTO!r}. {LOCAL!r} starts a private one."
            )
        _greet(found[1], int(found[2]))
        ray.init(address, **_QUIET)
    except (OSError, RuntimeError, ValueError) as error:
        raise P2VError(f"The Ray cluster at {address} cannot be reached: {error}") from None


def _greet(host: str, port: int) -> None:
    """Ray itself tries for minutes where nothing listens, or a Redis does on the usual port."""
    with socket.create_connection((host, port), CONNECT_SECONDS) as peer:
        if os.environ.get("RAY_USE_TLS", "0") == "0":
            peer.sendall(HTTP2_GREETING)
            if peer.recv(4, socket.MSG_WAITALL)[3:] != HTTP2_SETTINGS:
                raise ConnectionError("another kind of server is listening there")
