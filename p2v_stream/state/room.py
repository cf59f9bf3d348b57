"""A disk that has no room for a write."""

import errno
import math
from pathlib import Path

from p2v_stream.errors import P2VError


class NoRoom(P2VError, OSError):
    """`needed` is the size of all that was to be written, in bytes."""

    def __init__(self, folder: Path, cause: OSError, needed: int) -> None:
        super().__init__(
            f"{folder} cannot be written: {cause.strerror}. "
            f"It needs {math.ceil(needed / 1e6):,} MB of free space."
        )
        self.errno, self.cause, self.needed = cause.errno, cause, needed


def lacks_room(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
