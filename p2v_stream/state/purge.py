"""Takes deleted text off the disk now, whoever is writing the folder."""

import time
from contextlib import suppress
from pathlib import Path

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.storage.files import remove


def purge_folder(folder: StateFolder) -> list[Path]:
    """Returns once every checkpoint and journal is newer than this call.

    A trainer that holds the lock is asked to do it, through a file that it then removes. The result
    lists the removed files that an NFS client keeps until some process closes them.
    """
    folder.must_exist()
    folder.purge_request.touch()
    while folder.purge_request.exists():
        try:
            with folder.lock():
                _purge(folder)
                folder.purge_request.unlink(missing_ok=True)
        except FolderInUse:
            time.sleep(0.1)
    with suppress(OSError):  # a reader may be writing there
        remove(folder.cache)
    if not folder.discard_working_copy():
        raise P2VError(
            f"{folder.path} is being retrained, on a copy that may hold deleted text. All else is "
            "purged. Purge again once that has ended, or stop it."
        )
    return sorted(folder.path.rglob(".nfs*"))


def _purge(folder: StateFolder) -> None:
    state = folder.load_to_write(Settings(threads=1))
    state.deleted_in = folder.next_number(state) - 1
    folder.purge(state)


class PurgeRequests:
    """The side of the process that holds the lock."""

    def __init__(self, folder: StateFolder, state: State) -> None:
        self._folder, self._state = folder, state
        self._asked_at = self._journal = 0  # the last request's time, and the journal by then

    def needs_a_save(self) -> bool:
        """Removes a request that has been met."""
        try:
            asked_at = self._folder.purge_request.stat().st_mtime_ns
        except FileNotFoundError:
            return False
        if asked_at != self._asked_at:
            self._asked_at, self._journal = asked_at, self._state.journal
            self._state.deleted_in = self._journal  # so that replaced text is taken out too
        elif min(self._folder.numbered("checkpoint"), default=0) > self._journal:
            self._folder.purge_request.unlink(missing_ok=True)
            return False
        return True
