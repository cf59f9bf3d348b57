"""What the trainer and a follower say to each other.

After each step a follower sends its reports and waits for an order. So the trainer can tell one
that hangs, and a follower of a trainer that hangs or has died writes nothing more.
"""

from pathlib import Path
from typing import NamedTuple, Protocol

from p2v_stream.settings import Settings
from p2v_stream.streaming.sinks.sink import Permit

REDIS, FORECASTS, VECTOR_SET, ALERTS = "redis", "forecasts", "vector_set", "alerts"


class FollowerConfig(NamedTuple):
    name: str
    folder: Path
    settings: Settings


class Order(NamedTuple):
    permit: Permit = Permit()
    provisional: bool = True


class JobReport(NamedTuple):
    edits: int = 0  # it has every paper, correction and deletion up to this version, or 0
    moves: int = 0  # and every vector up to this one
    n_written: int = 0  # papers, in this step
    is_busy: bool = False  # it has more to do at once
    is_failing: bool = False
    is_off: bool = False


class FollowerJob(Protocol):
    def step(self, order: Order) -> dict[str, JobReport]:
        """Does a second's work at most, unless a server is slow. Its reports are by name."""


def sinks_by_name(settings: Settings) -> dict[str, str]:
    """The addresses of the further sinks."""
    addresses = [secret.get_secret_value() for secret in settings.sink]
    urls = enumerate((address for address in addresses if address != "kafka"), 1)
    named = {f"postgresql-{number}" if number > 1 else "postgresql": url for number, url in urls}
    return named | ({"kafka": "kafka"} if "kafka" in addresses else {})
