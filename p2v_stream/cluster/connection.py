"""Connects to a Ray cluster, or starts a private one."""

import logging
import os
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

from p2v_stream.errors import P2VError

LOCAL, AUTO = "local", "auto"
CONNECT_SECONDS = 5
MOST_SHARDS = 100_000
# Ray reads this when it is imported. Left alone, it tries a dead cluster for many minutes.
FEW_RETRIES = {"RAY_NUM_REDIS_GET_RETRIES": "3"}
HTTP2_GREETING, HTTP2_SETTINGS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"\x04"
ON_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"  # at 0, on any system


@dataclass(frozen=True)
class Cluster:
    """Where a user wants to train."""

    address: str
    n_shards: int | None


def cluster_of(address: str | None, n_shards: int | None) -> Cluster | None:
    if n_shards is not None and address is None:
        raise P2VError("--shards goes with --ray. One machine chooses its own shards.")
    if n_shards is not None and not 1 <= n_shards <= MOST_SHARDS:
        raise P2VError(f"--shards must be from 1 to {MOST_SHARDS:,}, not {n_shards}.")
    if address is not None and not find_spec("ray"):
        raise P2VError("Ray is an extra. Install it from p2v-stream's folder: pip install '.[ray]'")
    return None if address is None else Cluster(address, n_shards)


@contextmanager
def connected(address: str, n_cpus: int) -> Iterator[None]:
    """A private cluster gets `n_cpus`. A connection that this process already has is kept."""
    with ExitStack() as stack:
        with patch.dict(os.environ, {} if address == LOCAL else FEW_RETRIES | os.environ):
            import ray

        if ray.is_initialized():
            if address != AUTO:
                raise P2VError(f"This process is connected to Ray. Give the address {AUTO!r}.")
        else:
            stack.callback(ray.shutdown)
            if address == LOCAL:
                _start(Path(stack.enter_context(tempfile.TemporaryDirectory())), n_cpus)
            else:
                _connect(address)
        yield


@contextmanager
def private_environment(home: Path) -> Iterator[None]:
    """Keeps the nodes that are started within it on loopback, and off the network.

    Even with its usage reports off, a head node asks the cloud providers' metadata addresses
    where it runs, unless its home has this file.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    variables = {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase(), ON_LOOPBACK: "0"}
    with patch.dict(os.environ, variables, RAY_USAGE_STATS_ENABLED="0"):
        yield


def _start(home: Path, n_cpus: int) -> None:
    import ray

    (tokens := Path.home() / ".ray").mkdir(exist_ok=True)
    (home / tokens.name).symlink_to(tokens)  # a process can only ever use one token
    with (
        private_environment(home),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # `ON_LOOPBACK`, as read
    ):
        ray.init(
            LOCAL,
            num_cpus=n_cpus,
            num_gpus=0,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
        )


def _connect(address: str) -> None:
    import ray

    host, _, port = address.rpartition(":")
    if address != AUTO and (
        "/" in host or not host or not port.isdecimal() or int(port) >= 1 << 16
    ):
        raise P2VError(
            f"{address!r} is not the address of a Ray cluster. Run this on one of its nodes, and "
            f"give its head's HOST:PORT or {AUTO!r}. {LOCAL!r} starts a private one."
        )
    try:
        if address != AUTO:
            _greet(host.strip("[]"), int(port))
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError) as error:
        raise P2VError(f"The Ray cluster at {address} cannot be reached: {error}") from None


def _greet(host: str, port: int) -> None:
    """Ray is slow to give up on another server, such as a Redis on the port that both like."""
    with socket.create_connection((host, port), CONNECT_SECONDS) as peer:
        if os.environ.get("RAY_USE_TLS", "0") == "0":
            peer.sendall(HTTP2_GREETING)
            if peer.recv(4, socket.MSG_WAITALL)[3:] != HTTP2_SETTINGS:
                raise ConnectionError("another kind of server is listening there")
