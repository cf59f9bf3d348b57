"""Timers for the services' loops."""

import time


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
