"""What a command does to run as a service."""

import signal
from threading import Event

from p2v_stream.cli.logs import date_lines


def as_service() -> Event:
    """Dates the log's lines, and returns the event that SIGTERM and Ctrl-C set."""
    date_lines()
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop
