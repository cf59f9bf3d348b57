"""Keeps a reader current with a state folder that another process writes."""

import logging
import os
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.web.reader import Reader, aside

POLL_SECONDS, RETRY_SECONDS = 0.1, 5.0
PATIENCE_SECONDS = 30  # of a request that comes while the first checkpoint is loading
ARRIVALS_KEPT = 6000

log = logging.getLogger(__name__)


class NotReady(P2VError):
    """No library is loaded."""


class Follower:
    """The old reader follows the journal, and answers, while a new checkpoint is loaded."""

    def __init__(self, path: Path) -> None:
        if path.is_file():
            raise P2VError(f"{path} is a file, but a library's state is a folder.")
        self.reader: Reader | None = None
        self.arrivals: deque[str] = deque(maxlen=ARRIVALS_KEPT)
        self.problems: dict[str, str] = {}  # by the step that last failed
        self._folder, self._scratch = StateFolder(path), ExitStack()
        self._cache: Path | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self._folder.exists():
            log.info("%s holds no library yet. Waiting for one.", self._folder.path)
        with self._scratch:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._repeat, "load", self._load)
                tasks.start_soon(self._repeat, "follow", self._follow)
                yield
                tasks.cancel_scope.cancel()

    async def current(self) -> Reader:
        with anyio.move_on_after(PATIENCE_SECONDS):
            while not self.reader and not self.problems and self._folder.exists():
                await anyio.sleep(POLL_SECONDS)
        return self.loaded()

    def loaded(self) -> Reader:
        if self.reader:
            return self.reader
        if self.problems:
            raise NotReady("The library could not be loaded. The server's log says why.")
        if self._folder.exists():
            raise NotReady("The library is still loading.")
        raise NotReady("The folder holds no library yet. `p2v train` or `p2v trainer` makes one.")

    async def _repeat(self, name: str, step: Callable[[], Awaitable[None]]) -> None:
        """A damaged or missing file does not stop the answers from what is already loaded."""
        while True:
            try:
                await step()
                self.problems.pop(name, None)
            except Exception as error:
                if self.problems.get(name) != str(error):
                    is_bug = not isinstance(error, P2VError | OSError)
                    log.error("Cannot %s the library: %s", name, error, exc_info=is_bug)
                self.problems[name] = str(error)
            await anyio.sleep(RETRY_SECONDS if name in self.problems else POLL_SECONDS)

    async def _load(self) -> None:
        if (old := self.reader) and not self._folder.exists():
            raise P2VError(f"{self._folder.path} holds no library any more.")
        if self._folder.exists() and (not old or self._folder.has_outgrown(old.state)):
            state = await aside(lambda: self._folder.load(Settings(threads=1)))
            reader = Reader(state, self._cache_folder())
            await reader.ask(lambda snapshot: snapshot.nearest)
            await self._catch_up(reader)  # so that no paper that the old one knew goes missing
            self.reader = reader
            papers = state.engine.library.ids.n_papers
            log.info(f"Loaded checkpoint {state.sound}, with {papers:,} papers.")

    async def _follow(self) -> None:
        if self.reader:
            await self._catch_up(self.reader)

    async def _catch_up(self, reader: Reader) -> None:
        batches, library = self._folder.replay(reader.state), reader.state.engine.library

        def apply_one(_: object) -> bool:
            if changes := next(batches, None):
                reader.note(changes)
                self.arrivals.extend([library.ids.names[row] for row in changes.arrived])
            return changes is not None

        while await reader.ask(apply_one):  # requests get their turns between batches
            pass

    def _cache_folder(self) -> Path:
        """Beside a read-only folder, a temporary one saves building each index at each load."""
        if self._cache is None:
            own = self._folder.cache
            if not all(os.access(path, os.W_OK) for path in (own, own.parent) if path.exists()):
                scratch = TemporaryDirectory(prefix="p2v-", ignore_cleanup_errors=True)
                own = Path(self._scratch.enter_context(scratch)) / "cache"
            self._cache = own
        return self._cache
