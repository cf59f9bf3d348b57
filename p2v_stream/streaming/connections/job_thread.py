"""Lets a job wait for a server without holding up the trainer's loop."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from threading import Condition, Thread, current_thread


class _State(Enum):
    IDLE = auto()
    READY = auto()  # to go on, at the next `resume`
    RUNNING = auto()
    WAITING = auto()  # for a server


class _Closed(BaseException):
    pass


class JobThread(Thread):
    """Runs one job at a time, as a coroutine of the loop that calls `resume`.

    A job runs only while that loop stands still, so it may read the library. The exception is a
    `network_io` block: there the loop may go on, and the library may have changed afterwards.
    """

    def __init__(self, name: str, on_close: Callable[[], None]) -> None:
        super().__init__(name=name, daemon=True)
        self._on_close, self._changed = on_close, Condition()
        self._state, self._is_closed = _State.IDLE, False
        self._job: Callable[[], object] = bool
        self._error: Exception | None = None
        self.start()

    @property
    def idle(self) -> bool:
        return self._state is _State.IDLE

    @property
    def ready(self) -> bool:
        return self._state is _State.READY

    def submit(self, job: Callable[[], object]) -> None:
        """Only while it is idle."""
        self._job, self._state = job, _State.READY

    def resume(self, patience: float = 0) -> None:
        """Until the job ends, or waits for a server after so many seconds. Raises what it does."""
        deadline = time.monotonic() + patience
        with self._changed:
            while self.ready:
                self._enter(_State.RUNNING)
                self._changed.wait_for(lambda: self._state is not _State.RUNNING)
                if (left := deadline - time.monotonic()) <= 0:
                    break
                self._changed.wait_for(lambda: self._state is not _State.WAITING, left)
        if error := self._error:
            self._error = None
            raise error

    def close(self) -> None:
        """Abandons the job. One that waits for a server ends once that answers or times out."""
        with self._changed:
            self._is_closed, is_waiting = True, self._state is _State.WAITING
            self._changed.notify_all()
        self.join(0 if is_waiting else 1)

    def run(self) -> None:
        with suppress(_Closed):
            while True:
                self._wait_for_turn()
                try:
                    self._job()
                except Exception as error:
                    self._error = error
                self._enter(_State.IDLE)
        self._on_close()

    def _enter(self, state: _State) -> None:
        with self._changed:
            self._state = state
            self._changed.notify_all()

    def _wait_for_turn(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._state is _State.RUNNING or self._is_closed)
        if self._is_closed:
            raise _Closed


@contextmanager
def network_io() -> Iterator[None]:
    """Marks code that talks to a server and does not touch the library. Blocks do not nest."""
    if not isinstance(thread := current_thread(), JobThread):
        yield
        return
    thread._enter(_State.WAITING)
    try:
        yield
    finally:
        thread._enter(_State.READY)
        thread._wait_for_turn()
