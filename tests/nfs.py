"""Removes files as Linux's NFS client does, with its "silly rename".

A file that some process has open or mapped, under that name, is not removed or renamed over: it
becomes `.nfsXXXX` in its folder, which therefore cannot be removed. That file can be neither
removed nor renamed (EBUSY), and goes with its last use. Nor has NFS files without a name.
"""

import errno
import fcntl
import os
import signal
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

_unlink, _rename, _rmdir = os.unlink, os.rename, os.rmdir


class NfsClient:
    """For the files under `root`, as this process and the `others` use them."""

    def __init__(self, root):
        self._root, self._numbers = root.resolve(), count()
        self.others, self.kept = [], []

    def settle(self, folder=None):
        """Removes the files that have been closed."""
        for path in [*(folder or self._root).rglob(".nfs*")]:
            if not self._is_held(path):
                _unlink(path)

    def unlink(self, path, *, dir_fd=None):
        if not self._keeps(self._whole(path, dir_fd)):
            _unlink(path, dir_fd=dir_fd)

    def rename(self, source, target):
        self._refuse_if_busy(self._whole(source))
        self._keeps(self._whole(target))
        _rename(source, target)

    def rmdir(self, path, *, dir_fd=None):
        self.settle(self._whole(path, dir_fd))
        _rmdir(path, dir_fd=dir_fd)

    def _keeps(self, path):
        self._refuse_if_busy(path)
        if is_kept := path.is_relative_to(self._root) and path.is_file() and self._is_held(path):
            _rename(path, path.with_name(f".nfs{next(self._numbers):024x}"))
            self.kept.append(path)
        return is_kept

    def _refuse_if_busy(self, path):
        if path.name.startswith(".nfs") and self._is_held(path):
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), str(path))

    def _whole(self, path, dir_fd=None):
        folder = Path.cwd() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}").readlink()
        return (folder / path).parent.resolve() / Path(path).name

    def _is_held(self, path):
        """Linux leases only a file that nobody else uses, which is far quicker than /proc."""
        with suppress(OSError), path.open("rb", buffering=0) as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # harmless, if it is opened meanwhile
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
                return False
            except BlockingIOError:
                if path.stat().st_nlink == 1:  # or it may be in use under another name
                    return True
        return any(_holds(f"/proc/{pid}", str(path)) for pid in ["self", *self.others])


def _holds(process, path):
    with suppress(OSError):
        for descriptor in [*os.scandir(f"{process}/fd")]:
            with suppress(OSError):
                if os.readlink(descriptor) == path:  # noqa: PTH115 (a `Path` costs far more)
                    return True
        return f" {path}\n" in Path(process, "maps").read_text()
    return False


@contextmanager
def on_nfs(root):
    client = NfsClient(root)
    removing = {"unlink": client.unlink, "remove": client.unlink, "rmdir": client.rmdir}
    with (
        patch.multiple(os, **removing, rename=client.rename, replace=client.rename),
        patch.object(tempfile, "_O_TMPFILE_WORKS", False),
    ):
        yield client
