"""Timers for the services' loops."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

SAVING_SHARE = 0.2  # of the time at most, since a save competes with training


class Every:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._last = time.monotonic()

    def is_due(self) -> bool:
        """True at most once in each period."""
        now = time.monotonic()
        if due := now - self._last >= self._seconds:
            self._last = now
        return due


class TimeShare:
    """Spaces out a job so that it takes no more than a share of the time."""

    def __init__(self, least_pause: float = 0) -> None:
        self._least_pause = least_pause
        self.spent, self._ended = 0.0, -math.inf

    @contextmanager
    def spending(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self._ended = time.monotonic()
            self.spent += self._ended - started

    def allows(self, share: float, pause: float = 0) -> bool:
        """Once it has said yes, what was spent before is forgotten."""
        wanted = max(self._least_pause, pause, self.spent * (1 / share - 1))
        if allowed := time.monotonic() - self._ended >= wanted:
            self.spent = 0
        return allowed
