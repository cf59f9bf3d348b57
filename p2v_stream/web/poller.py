"""Keeps the server's snapshots current with the state folder."""

import logging
from collections.abc import AsyncIterator, Callable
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
    """The old snapshots follow the journal, and answer, while a new checkpoint is opened."""

    def __init__(self, path: Path) -> None:
        if path.is_file():
            raise P2VError(f"{path} is a file, but a library's state is a folder.")
        self._path, self.reader = path, Reader(path, Settings(threads=1))
        self.problems: dict[str, str] = {}  # by the step that last failed

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self.reader.folder_has_library():
            log.info("%s holds no library yet. Waiting for one.", self._path)
        with closing(self.reader):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._repeat, "load", self._load)
                tasks.start_soon(self._repeat, "follow", self.reader.follow_journal)
                yield
                tasks.cancel_scope.cancel()

    @property
    def is_loaded(self) -> bool:
        return self.reader.n_papers is not None

    async def wait_until_ready(self) -> None:
        with anyio.move_on_after(PATIENCE_SECONDS):
            while not self.is_loaded and not self.problems and self.reader.folder_has_library():
                await anyio.sleep(POLL_SECONDS)
        self.check_ready()

    def check_ready(self) -> None:
        if self.is_loaded:
            return
        if self.problems:
            raise NotReady("The library could not be loaded. The server's log says why.")
        if self.reader.folder_has_library():
            raise NotReady("The library is still loading.")
        raise NotReady("The folder holds no library yet. `p2v train` or `p2v trainer` makes one.")

    async def _repeat(self, name: str, step: Callable[[], None]) -> None:
        """A damaged or missing file does not stop the answers from what is already loaded."""
        own_thread = anyio.CapacityLimiter(1)
        while True:
            try:
                await run_sync(step, abandon_on_cancel=True, limiter=own_thread)
                self.problems.pop(name, None)
            except Exception as error:
                if self.problems.get(name) != str(error):
                    is_bug = not isinstance(error, P2VError | OSError)
                    log.error("Cannot %s the library: %s", name, error, exc_info=is_bug)
                self.problems[name] = str(error)
            await anyio.sleep(RETRY_SECONDS if name in self.problems else POLL_SECONDS)

    def _load(self) -> None:
        if not self.reader.folder_has_library():
            if self.is_loaded:
                raise P2VError(f"{self._path} holds no library any more.")
        elif self.reader.open_checkpoint(prepare=lambda snapshot: snapshot.nearest):
            log.info(f"Loaded a checkpoint, with {self.reader.n_papers:,} papers.")
