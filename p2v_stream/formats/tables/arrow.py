"""The one way to pyarrow, which is an extra."""

from typing import Any

from p2v_stream.errors import P2VError, install_command


def arrow(error: type[P2VError] = P2VError) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise error(f"Parquet and Arrow need an extra: {install_command('parquet')}") from None
    return pyarrow
