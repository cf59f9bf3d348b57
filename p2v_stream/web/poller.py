"""Keeps the server's snapshots current with the state folder."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import anyio
from anyio.to_thread import run_sync

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.snapshot.reader import Reader

POLL_SECONDS, RETRY_SECONDS = 0.1, 5.0
PATIENCE_SECONDS = 30  # of a request that comes while the first checkpoint is loading

log = logging.getLogger(__name__)


class NotReady(P2VError):
    """No library is loaded."""


class FolderPoller:
    """A damaged or missing file does not stop the answers from what is already loaded."""

    def __init__(self, path: Path) -> None:
        if path.is_file():
            raise P2VError(f"{path} is a file, but a library's state is a folder.")
        self._path, self.reader = path, Reader(path, Settings(threads=1))
        self.problem: str | None = None  # why the last look at the folder failed

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self.reader.folder_has_library():
            log.info("%s holds no library yet. Waiting for one.", self._path)
        with closing(self.reader):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._poll)
                yield
                tasks.cancel_scope.cancel()

    @property
    def is_loaded(self) -> bool:
        return self.reader.n_papers is not None

    async def wait_until_ready(self) -> None:
        with anyio.move_on_after(PATIENCE_SECONDS):
            while not self.is_loaded and not self.problem and self.reader.folder_has_library():
                await anyio.sleep(POLL_SECONDS)
        self.check_ready()

    def check_ready(self) -> None:
        if self.is_loaded:
            return
        if self.problem:
            raise NotReady("The library could not be loaded. The server's log says why.")
        if self.reader.folder_has_library():
            raise NotReady("The library is still loading.")
        raise NotReady("The folder holds no library yet. `p2v train` or `p2v trainer` makes one.")

    async def _poll(self) -> None:
        own_thread = anyio.CapacityLimiter(1)
        while True:
            try:
                await run_sync(self._refresh, abandon_on_cancel=True, limiter=own_thread)
                self.problem = None
            except Exception as error:
                if self.problem != (problem := str(error) or repr(error)):
                    is_bug = not isinstance(error, P2VError | OSError)
                    log.error("Cannot read the library: %s", problem, exc_info=is_bug)
                self.problem = problem
            await anyio.sleep(RETRY_SECONDS if self.problem else POLL_SECONDS)

    def _refresh(self) -> None:
        if not self.reader.folder_has_library():
            if self.is_loaded:
                raise P2VError(f"{self._path} holds no library any more.")
        elif self.reader.refresh():
            log.info(f"Loaded a checkpoint, with {self.reader.n_papers:,} papers.")
