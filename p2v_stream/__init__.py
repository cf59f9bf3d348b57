"""Paper embeddings that stay fresh. These names are the public API; the rest may change."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from p2v_stream.embedded.api import P2V
    from p2v_stream.embedded.interests import Interests
    from p2v_stream.errors import P2VError
    from p2v_stream.streaming.sinks.redis.client import VectorClient

__all__ = ["P2V", "Interests", "P2VError", "VectorClient"]

_MODULES = {
    "P2V": "embedded.api",
    "Interests": "embedded.interests",
    "P2VError": "errors",
    "VectorClient": "streaming.sinks.redis.client",
}


def __getattr__(name: str) -> Any:
    """Each is imported at its first use, as most processes need only part of the package."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
