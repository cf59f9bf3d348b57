"""Runs Ray tasks a few at a time, and gives their results in order."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError

from p2v_stream.errors import P2VError

RETRIES = 5  # of a task whose worker dies
PATIENCE_SECONDS = 60

Run = TypeVar("Run")

log = logging.getLogger(__name__)


def ahead(runs: Iterable[Run], count: int) -> Iterator[Run]:
    """Starts so many at once, and then one for each that has been used."""
    waiting = iter(runs)
    started = deque(islice(waiting, count))

    def in_order() -> Iterator[Run]:
        while started:
            yield started.popleft()
            started.extend(islice(waiting, 1))

    return in_order()


def result_of(run: Any) -> Any:
    while not ray.wait([run], timeout=PATIENCE_SECONDS)[0]:
        if not ray.cluster_resources().get("CPU"):
            log.warning("The Ray cluster has lost all its workers. Waiting for others.")
    try:
        return ray.get(run)
    except RayError as error:
        if not isinstance(error, RayTaskError):
            cause = str(error).strip().splitlines()[0]
        elif isinstance(error.cause, P2VError | OSError):
            cause = str(error.cause)
        else:
            raise
        raise P2VError(f"A Ray task failed: {cause} The same command resumes the job.") from None
