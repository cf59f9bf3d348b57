"""What a command does to run as a service."""

import gc
import signal
from threading import Event

from p2v_stream.cli.logs import date_lines

# Kafka's client leaves cycles behind. Collecting 100,000 objects at once would stall for 0.2 s.
OBJECTS_PER_COLLECTION = 5000


def as_service() -> Event:
    """Dates the log's lines, and returns the event that SIGTERM and Ctrl-C set."""
    date_lines()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop
