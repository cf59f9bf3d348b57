"""Takes deleted text off the disk now, whoever is writing the folder."""

import shutil
import time

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.folder import FolderInUse, State, StateFolder


def purge_folder(folder: StateFolder) -> None:
    """Returns once every checkpoint and journal is newer than this call.

    A trainer that holds the lock is asked to do it, through a file that it then removes.
    """
    folder.must_exist()
    folder.purge_request.touch()
    while folder.purge_request.exists():
        try:
            with folder.lock():
                state = folder.load_to_write(Settings(threads=1))
                state.deleted_in = folder.next_number(state) - 1
                folder.purge(state)
                folder.purge_request.unlink(missing_ok=True)
        except FolderInUse:
            time.sleep(0.1)
    shutil.rmtree(folder.cache, ignore_errors=True)
    if not folder.discard_working_copy():
        raise P2VError(
            f"{folder.path} is being retrained, on a copy that may hold deleted text. All else is "
            "purged. Purge again once that has ended, or stop it."
        )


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
