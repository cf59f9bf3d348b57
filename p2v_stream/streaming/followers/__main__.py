"""One follower's process. The trainer starts it with the number of the socket that links them."""

import ctypes
import logging
import os
import signal
import sys
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from threading import Lock

from p2v_stream.errors import P2VError
from p2v_stream.streaming.followers.jobs import job_for

PR_SET_PDEATHSIG, NICENESS = 1, 5

log = logging.getLogger("p2v_stream")


class _Link(QueueHandler):
    """It also takes the log to the trainer, from any thread."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(None)  # type: ignore[arg-type]
        self._connection, self._sending = connection, Lock()

    def enqueue(self, record: object) -> None:
        with self._sending, suppress(OSError):  # the trainer has gone, as the next order will show
            self._connection.send(record)


def main(descriptor: int) -> None:
    if sys.platform == "linux":  # so that even one that hangs dies with the trainer
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a trainer that stops lets it catch up first
    link = _Link(connection := Connection(descriptor))
    log.addHandler(link)
    log.setLevel(logging.INFO)
    try:
        job = job_for(connection.recv())
        os.nice(NICENESS)
        link.enqueue({})
        while True:
            link.enqueue(job.step(connection.recv()))
    except (EOFError, ConnectionResetError):
        pass
    except P2VError as error:
        log.error("%s", error)
    except Exception:
        log.exception("A follower has failed")
    os._exit(1)  # its clients' threads must not keep it alive


if __name__ == "__main__":
    main(int(sys.argv[1]))
