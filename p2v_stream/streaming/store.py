"""Redis and its keys. No command uses two keys, so the layout also suits a cluster."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from redis import Redis

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings

VECTOR_TYPE = "<f4"
TIMEOUT_SECONDS = 5

Command = tuple[Any, ...]


@dataclass(frozen=True)
class Keys:
    namespace: str

    def paper(self, name: str) -> str:
        return f"{self.namespace}:paper:{name}"

    def alias(self, name: str) -> str:
        return f"{self.namespace}:alias:{name}"

    @property
    def snapshot(self) -> str:
        return f"{self.namespace}:snapshot"

    @property
    def epoch(self) -> str:
        return f"{self.namespace}:epoch"


def connect(settings: Settings) -> Redis:
    try:
        return Redis.from_url(
            settings.redis, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS
        )
    except ValueError as error:
        raise P2VError(f"Bad settings: redis: {error}") from None


def send(redis: Redis, commands: Iterable[Command]) -> list[Any]:
    """In one round trip."""
    pipeline: Any = redis.pipeline(transaction=False)
    for command in commands:
        pipeline.execute_command(*command)
    return list(pipeline.execute())
