"""One loaded library, shared between requests."""

import copy
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync

from p2v_stream.answers.desk import Desk
from p2v_stream.answers.indexes.full_text import FullText
from p2v_stream.answers.indexes.roll import Roll
from p2v_stream.answers.influence.forecast import Forecaster
from p2v_stream.answers.influence.history import History
from p2v_stream.library.library import Changes, Library
from p2v_stream.state.folder import State

Answer = TypeVar("Answer")

MOST_INDEXED_AT_THE_DESK = 500


async def aside(work: Callable[[], Answer]) -> Answer:
    """Slow work that leaves the desk free. If the caller is cancelled, it is abandoned."""
    return await run_sync(work, abandon_on_cancel=True)


class Reader:
    """Questions take turns at the desk. What is slow to derive is built aside, from a copy."""

    def __init__(self, state: State, cache: Path) -> None:
        self.state, self._desk = state, Desk(state.engine, cache)
        self.name, self.batches = uuid.uuid4().hex, 0  # applied since it was loaded
        self._turn = anyio.CapacityLimiter(1)
        self._indexing, self._naming, self._fitting = anyio.Lock(), anyio.Lock(), anyio.Lock()
        self._unindexed = len(state.engine.library.ids)

    async def ask(self, question: Callable[[Desk], Answer]) -> Answer:
        return await run_sync(question, self._desk, limiter=self._turn)

    def note(self, changes: Changes) -> None:
        """For whoever has the turn, and has just changed the state."""
        self._desk.note(changes)
        self._unindexed += int((changes.tokens > 0).sum())
        self.batches += 1

    async def ask_of_text(self, question: Callable[[Desk], Answer]) -> Answer:
        """Asks a question that needs the full-text index."""
        async with self._indexing:
            if self._unindexed > MOST_INDEXED_AT_THE_DESK:
                index = FullText(await self.ask(self._texts_so_far), self._desk.cache)
                await aside(partial(index.search, "paper", 1))  # fills the file that both read
        return await self.ask(question)

    async def ask_of_names(self, question: Callable[[Desk], Answer]) -> Answer:
        """Asks a question that needs the roll of authors."""
        async with self._naming:
            if not self._desk.roll.names:
                roll, names = Roll(), await self.ask(lambda desk: desk.library.authors.names.copy())
                await aside(partial(roll.follow, names))
                self._desk.roll = roll
        return await self.ask(question)

    async def ask_of_future(self, question: Callable[[Desk], Answer]) -> Answer:
        """Asks a question that needs `desk.forecaster`, which a desk drops as it grows stale."""
        async with self._fitting:
            fitted = held = vars(self._desk).get("forecaster")
            if fitted is None:
                history = await self.ask(lambda desk: History(desk.engine, frozen=True))
                fitted = await aside(partial(Forecaster, history, self._desk.cache))

            def equipped(desk: Desk) -> Answer:
                was_dropped = held and "forecaster" not in vars(desk)  # it serves this once more
                desk.forecaster = fitted
                try:
                    return question(desk)
                finally:
                    if was_dropped:
                        del desk.forecaster

            return await self.ask(equipped)

    def _texts_so_far(self, desk: Desk) -> Library:
        """The catalogue may be read while it grows, but the number of rows must hold still."""
        self._unindexed = 0
        library = copy.copy(desk.library)
        library.text_marks = copy.deepcopy(library.text_marks)
        return library
