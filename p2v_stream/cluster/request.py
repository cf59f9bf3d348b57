"""What a user asks of a cluster. This module alone can be imported without Ray."""

from dataclasses import dataclass
from importlib.util import find_spec

from p2v_stream.errors import P2VError, install_command

MOST_SHARDS = 100_000


@dataclass(frozen=True)
class Cluster:
    address: str
    n_shards: int | None


def cluster_of(address: str | None, n_shards: int | None) -> Cluster | None:
    if n_shards is not None and address is None:
        raise P2VError("--shards goes with --ray. One machine chooses its own shards.")
    if n_shards is not None and not 1 <= n_shards <= MOST_SHARDS:
        raise P2VError(f"--shards must be from 1 to {MOST_SHARDS:,}, not {n_shards}.")
    if address is not None and not find_spec("ray"):
        raise P2VError(f"Ray is an extra. Install it with: {install_command('ray')}")
    return None if address is None else Cluster(address, n_shards)
