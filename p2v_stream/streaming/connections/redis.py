"""Redis and its keys. Keys that one command uses together share a tag, so a cluster serves too."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hiredis import pack_command
from redis import Redis, RedisCluster, RedisError
from redis.exceptions import RedisClusterException

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import redis_sentinel

VECTOR_TYPE = "<f4"
KEYS_PER_SCAN = 1000
TIMEOUTS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 2}
_DECODING = re.compile(r"(?<=[?&])decode_responses=[^&]*")  # vectors are not text

Command = tuple[Any, ...]


class RedisFailure(P2VError):
    @property
    def is_full(self) -> bool:
        return "maxmemory" in str(self)

    @property
    def lacks_command(self) -> bool:
        return bool(re.search("unknown command|command doesn't exist|no permissions", str(self)))


class _Packer:
    """redis-py's own looks at each argument in Python, which is half the cost of a hash."""

    @staticmethod
    def pack(name: Any, *arguments: Any) -> list[bytes]:
        return [pack_command((*name.split(), *arguments))]


@dataclass(frozen=True)
class Keys:
    namespace: str

    def paper(self, name: str) -> str:
        return f"{self.namespace}:paper:{name}"

    def alias(self, name: str) -> str:
        return f"{self.namespace}:alias:{name}"

    def author(self, key: str) -> str:
        return f"{self.namespace}:author:{key}"

    @property
    def snapshot(self) -> str:
        return f"{self.namespace}:snapshot"

    @property
    def epoch(self) -> str:
        return f"{self.namespace}:epoch"

    @property
    def owner(self) -> str:
        return f"{self.namespace}:owner"

    @property
    def position(self) -> str:
        return f"{self.namespace}:position"

    @property
    def first_vectors(self) -> str:
        return f"{self.namespace}:first-vectors"

    def mark(self, sink: str) -> str:
        return f"{self.namespace}:mark:{sink}"

    @property
    def index(self) -> str:
        return f"{self.namespace}:{{index}}:papers"

    @property
    def next_index(self) -> str:
        return f"{self.namespace}:{{index}}:next"

    @property
    def index_mark(self) -> str:
        return f"{self.namespace}:{{index}}:mark"


class RedisConnection:
    """One server or a cluster, whichever answers at the URL, or the primary under Sentinel."""

    def __init__(self, settings: Settings) -> None:
        self.keys = Keys(settings.namespace)
        self._url = _DECODING.sub("", settings.redis.get_secret_value())
        try:
            self._server: Any = (
                redis_sentinel.primary_at(self._url, TIMEOUTS)
                if self._url.startswith(redis_sentinel.SCHEMES)
                else Redis.from_url(self._url, command_packer=_Packer, **TIMEOUTS)
            )
            self._server.connection_pool.make_connection()  # tries the options, and opens nothing
        except TypeError as error:
            unknown = str(error).rpartition("argument")[2]
            raise P2VError(
                f"Bad settings: redis: this kind of URL has no option{unknown}."
            ) from None
        except ValueError:  # its message can quote the password
            raise P2VError(
                "Bad settings: redis: expected redis://, rediss:// or unix:// and an address, "
                "or redis+sentinel://host,host/name, "
                "with any / ? # or @ in a password percent-encoded."
            ) from None
        self._client: Any = None

    def send(self, commands: Iterable[Command]) -> list[Any]:
        """In one round trip to each server."""
        with self._connected() as client:
            pipeline = client.pipeline(transaction=False)
            for command in commands:
                pipeline.execute_command(*command)
            return list(pipeline.execute())

    def names(self, prefix: str) -> Iterator[str]:
        """What follows the prefix, in each key that has it."""
        with self._connected() as client:
            keys = client.scan_iter(f"{prefix}*", count=KEYS_PER_SCAN)
        while True:
            with self._connected():
                page = list(islice(keys, KEYS_PER_SCAN))
            if not page:
                return
            yield from (key.decode(errors="replace").removeprefix(prefix) for key in page)

    def rename(self, key: str, to: str) -> None:
        """An empty set has no key, so then `to` goes too."""
        with self._connected() as client:  # a cluster's pipeline refuses RENAME
            client.rename(key, to) if client.exists(key) else client.unlink(to)

    def on_each_node(self, prefix: str) -> list[str]:
        """One key for each server."""
        with self._connected() as client:
            if client is self._server:
                return [prefix]
            keys = (f"{prefix}:{number}" for number in range(1000))
            return list({client.get_node_from_key(key).name: key for key in keys}.values())

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            client = self._client = self._client or self._connect()
            yield client
        except (RedisError, RedisClusterException) as error:
            # A pipeline's error starts by quoting its command, vector and all.
            cause = str(error).rpartition("caused error: ")[2].rstrip(".")
            if "Cluster mode is not enabled" in cause:  # redis-py says so of any refusal
                cause = "this is a cluster, so its user needs the right +cluster|slots"
            failure = RedisFailure(f"Redis failed: {cause}.")
            if not (failure.is_full or failure.lacks_command):
                self._reconnect()
            raise failure from None

    def _connect(self) -> Any:
        hello = self._server.execute_command("HELLO")  # unlike INFO, anyone may ask
        is_cluster = b"cluster" in (hello.values() if isinstance(hello, dict) else hello)
        return RedisCluster.from_url(self._url, **TIMEOUTS) if is_cluster else self._server

    def _reconnect(self) -> None:
        """After a failover the address leads to another server, and an open connection does not."""
        self._server.connection_pool.disconnect(inuse_connections=False)
        self._client = None
