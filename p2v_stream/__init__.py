"""Paper embeddings that stay fresh. These names are the public API; the rest may change."""

from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.streaming.client import VectorClient

__all__ = ["P2V", "P2VError", "VectorClient"]
