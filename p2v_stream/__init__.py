"""Paper embeddings that stay fresh. These names are the public API; the rest may change."""

from typing import TYPE_CHECKING, Any

from p2v_stream.embedded.api import P2V
from p2v_stream.embedded.interests import Interests
from p2v_stream.errors import P2VError

if TYPE_CHECKING:
    from p2v_stream.streaming.sinks.redis.client import VectorClient

__all__ = ["P2V", "Interests", "P2VError", "VectorClient"]


def __getattr__(name: str) -> Any:
    """Redis's client is slow to import, and most commands do without it."""
    if name != "VectorClient":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from p2v_stream.streaming.sinks.redis.client import VectorClient

    return VectorClient
