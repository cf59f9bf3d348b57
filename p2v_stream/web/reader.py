"""One loaded library, shared between requests."""

import copy
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync

from p2v_stream.forecast.forecaster import Forecaster
from p2v_stream.forecast.history import History
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.indexes.full_text import FullText
from p2v_stream.library.library import Changes, Library
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.folder import State

Answer = TypeVar("Answer")

MOST_INDEXED_AT_THE_DESK = 500


async def aside(work: Callable[[], Answer]) -> Answer:
    """Slow work that leaves the snapshot free. If the caller is cancelled, it is abandoned."""
    return await run_sync(work, abandon_on_cancel=True)


class Reader:
    """Questions take turns at the snapshot. What is slow to derive is built aside, from a copy."""

    def __init__(self, state: State, cache: Path) -> None:
        self.state, self._snapshot = state, Snapshot(state.engine, cache)
        self.name, self.batches = uuid.uuid4().hex, 0  # applied since it was loaded
        self._turn = anyio.CapacityLimiter(1)
        self._indexing, self._naming, self._fitting = anyio.Lock(), anyio.Lock(), anyio.Lock()
        self._unindexed = len(state.engine.library.ids)

    async def ask(self, question: Callable[[Snapshot], Answer]) -> Answer:
        return await run_sync(question, self._snapshot, limiter=self._turn)

    def note(self, changes: Changes) -> None:
        """For whoever has the turn, and has just changed the state."""
        self._snapshot.note(changes)
        self._unindexed += int((changes.tokens > 0).sum())
        self.batches += 1

    async def ask_of_text(self, question: Callable[[Snapshot], Answer]) -> Answer:
        """Asks a question that needs the full-text index."""
        async with self._indexing:
            if self._unindexed > MOST_INDEXED_AT_THE_DESK:
                index = FullText(await self.ask(self._texts_so_far), self._snapshot.cache)
                await aside(partial(index.search, "paper", 1))  # fills the file that both read
        return await self.ask(question)

    async def ask_of_names(self, question: Callable[[Snapshot], Answer]) -> Answer:
        """Asks a question that needs the roll of authors."""
        async with self._naming:
            if not self._snapshot.roll.names:
                roll, names = (
                    AuthorNameIndex(),
                    await self.ask(lambda snapshot: snapshot.authors.names.copy()),
                )
                await aside(partial(roll.follow, names))
                self._snapshot.roll = roll
        return await self.ask(question)

    async def ask_of_future(self, question: Callable[[Snapshot], Answer]) -> Answer:
        """Asks a question that needs `snapshot.forecaster`, which is dropped as it grows stale."""
        async with self._fitting:
            fitted = held = vars(self._snapshot).get("forecaster")
            if fitted is None:
                history = await self.ask(lambda snapshot: History(snapshot.model, frozen=True))
                fitted = await aside(partial(Forecaster, history, self._snapshot.cache))

            def equipped(snapshot: Snapshot) -> Answer:
                was_dropped = held and "forecaster" not in vars(
                    snapshot
                )  # it serves this once more
                snapshot.forecaster = fitted
                try:
                    return question(snapshot)
                finally:
                    if was_dropped:
                        del snapshot.forecaster

            return await self.ask(equipped)

    def _texts_so_far(self, snapshot: Snapshot) -> Library:
        """The catalogue may be read while it grows, but the number of rows must hold still."""
        self._unindexed = 0
        library = copy.copy(snapshot.library)
        library.text_marks = copy.deepcopy(library.text_marks)
        return library
