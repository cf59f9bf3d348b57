"""Runs questions side by side, away from the event loop."""

from collections.abc import Callable
from typing import TypeVar

import anyio
from anyio.to_thread import run_sync

from p2v_stream.snapshot.reader import Reader
from p2v_stream.snapshot.snapshot import Snapshot

Answer = TypeVar("Answer")

THREADS_PER_ROUTE = 4


class QuestionPool:
    """The threads of one route, so that requests that wait for a slow index take no other's."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._threads = reader, anyio.CapacityLimiter(THREADS_PER_ROUTE)

    async def ask(self, question: Callable[[Snapshot], Answer]) -> Answer:
        def answer() -> Answer:
            with self._reader.latest() as snapshot:
                return question(snapshot)

        return await self.run(answer)

    async def run(self, work: Callable[[], Answer]) -> Answer:
        return await run_sync(work, abandon_on_cancel=True, limiter=self._threads)
