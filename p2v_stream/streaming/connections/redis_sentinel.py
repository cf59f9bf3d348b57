"""A Redis whose primary is found through Redis Sentinel."""

from typing import Any
from urllib.parse import unquote, urlsplit

from redis import Redis
from redis.connection import parse_url
from redis.sentinel import Sentinel

SCHEMES = ("redis+sentinel://", "rediss+sentinel://")
PORT = 26379
_LOGIN = ("username", "password")


class _SentinelClient(Redis):
    def __repr__(self) -> str:
        """Errors quote this, and some versions of redis-py would show the password."""
        return "{host}:{port}".format_map(self.connection_pool.connection_kwargs)


def primary_at(url: str, timeouts: dict[str, Any]) -> Any:
    """A client that follows failovers, for redis+sentinel://[login@]host,host/name[/db][?…]."""
    parts = urlsplit(url)
    login, at, hosts = parts.netloc.rpartition("@")
    name, _, database = parts.path.removeprefix("/").partition("/")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    if not name or "@" in parts.path + parts.query + parts.fragment:
        raise ValueError("no primary's name, or a password that is not encoded")
    plain = f"redis://{login}{at}/{database}?{parts.query}"
    options = timeouts | parse_url(plain)  # type: ignore[no-untyped-call]
    own_login = {key: options.pop(f"sentinel_{key}", None) for key in _LOGIN}
    options["ssl"] = parts.scheme.startswith("rediss")
    shared = {key: value for key, value in options.items() if key.startswith(("ssl", "socket_"))}
    shared["retry"] = None  # the next Sentinel is asked instead
    manager: Any = Sentinel([], **options)
    manager.sentinels = [
        _SentinelClient(one.hostname or "", one.port or PORT, **shared, **own_login)
        for one in addresses
    ]
    return manager.master_for(unquote(name))
