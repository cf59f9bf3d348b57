"""Where a reader keeps the indexes that it builds."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory


class IndexCache:
    """The state folder's own cache or, if that is read-only, a temporary folder."""

    def __init__(self, own: Path) -> None:
        self._own = own
        self._temporary: TemporaryDirectory[str] | None = None

    def folder(self) -> Path | None:
        """None if nothing can be written anywhere."""
        own = self._own
        if all(os.access(path, os.W_OK) for path in (own, own.parent) if path.exists()):
            return own
        with suppress(OSError):
            if not self._temporary:
                self._temporary = TemporaryDirectory(prefix="p2v-", ignore_cleanup_errors=True)
            (folder := Path(self._temporary.name) / own.name).mkdir(exist_ok=True)
            self._link_stored_files(folder)
            return folder
        return None

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()

    def _link_stored_files(self, folder: Path) -> None:
        """A newer index replaces its link."""
        for file in self._own.glob("*"):
            with suppress(FileExistsError):
                (folder / file.name).symlink_to(file.absolute())
