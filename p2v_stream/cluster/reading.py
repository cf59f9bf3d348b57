"""Reads and tokenises each file in a Ray task of its own."""

import gc
import logging
from collections.abc import Iterator
from contextlib import chdir, nullcontext
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import NamedTuple

import ray

from p2v_stream.cluster.tasks import RETRIES, ahead, result_of
from p2v_stream.events.delta import Delta, Rejection, to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.formats.id_prefix import with_prefix
from p2v_stream.formats.reading import InputDelta, Reading
from p2v_stream.formats.recognition import FileReader, Findings, files_of
from p2v_stream.model.feeding import LARGEST_BATCH, next_batch

BATCHES_AHEAD = 16  # that a task may have read before the driver takes them
# A task that is ahead waits. If it held a CPU, an earlier one might never be run again.
CPU_SHARE = 0.01

log = logging.getLogger(__name__)


class _Batch(NamedTuple):
    deltas: list[Delta]
    rejected_lines: list[bytes]


class _End(NamedTuple):
    findings: Findings
    messages: list[tuple[int, str]]  # what was logged, with its level


def read_on_cluster(reading: Reading, n_cpus: int) -> Iterator[InputDelta]:
    """As `reading.deltas()`, in the same order. Its input must be files that every node sees."""
    paths, files = reading.paths or [], reading.files
    listed = [(path, list(files_of(path))) for path in paths]
    format = files.format and files.format.name
    runs = ahead(
        (
            _read.remote(file, file != path, format, files.columns, Path.cwd())
            for path, its_files in listed
            for file in its_files
        ),
        n_cpus + 1,
    )
    for path, its_files in listed:
        with files.reading(path):
            for file in its_files:
                files.current = str(file)
                for found in map(result_of, next(runs)):
                    yield from _taken(found, reading)
    files.check()


def _taken(found: _Batch | _End, reading: Reading) -> Iterator[InputDelta]:
    if isinstance(found, _End):
        reading.files.findings.add(found.findings)
        for level, message in found.messages:
            log.log(level, "%s", message)
        return
    lines = iter(found.rejected_lines)
    for delta in found.deltas:
        reading.count(delta.event)
        if reading.id_prefix and not isinstance(delta.event, Rejection):
            delta.event = with_prefix(delta.event, reading.id_prefix)
        yield delta, next(lines) if isinstance(delta.event, Rejection) else b""


@ray.remote(  # type: ignore[call-overload, untyped-decorator]
    num_cpus=CPU_SHARE,
    max_retries=RETRIES,
    scheduling_strategy="SPREAD",
    _generator_backpressure_num_objects=BATCHES_AHEAD,
)
def _read(
    file: Path, in_folder: bool, format: str | None, columns: dict[str, str], cwd: Path
) -> Iterator[_Batch | _End]:
    gc.set_threshold(100_000)  # events make many small objects, and no cycles
    files, lines = FileReader(format, columns), list[bytes]()

    def deltas() -> Iterator[Delta]:
        for found in files.read_file(file, in_folder):
            if isinstance(event := found.validated(to_event, files.findings.omissions), Rejection):
                lines.append(found.line)
            yield to_delta(event)

    logger, logged = logging.getLogger("p2v_stream"), BufferingHandler(1 << 30)
    logger.addHandler(logged)
    try:
        with nullcontext() if file.is_absolute() else chdir(cwd):  # messages name it as typed
            remaining = deltas()
            while batch := next_batch(remaining, LARGEST_BATCH):
                yield _Batch(batch, lines.copy())
                lines.clear()
    finally:
        logger.removeHandler(logged)
    yield _End(files.findings, [(one.levelno, one.getMessage()) for one in logged.buffer])
