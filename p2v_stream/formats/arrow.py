"""The one way to pyarrow, which is an extra."""

from typing import Any

from p2v_stream.errors import P2VError


def arrow(error: type[P2VError] = P2VError) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise error("Parquet and Arrow need an extra: pip install 'p2v-stream[parquet]'") from None
    return pyarrow
