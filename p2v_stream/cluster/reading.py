"""Reads each file in a Ray task of its own, which also puts its papers in columns."""

import gc
import logging
from collections.abc import Iterator
from contextlib import chdir, nullcontext
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

import ray

from p2v_stream.cluster.tasks import RETRIES, ahead, result_of
from p2v_stream.events.delta import Delta, Rejection, to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.formats.id_prefix import with_prefix
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.recognition import FileReader, Findings, files_of
from p2v_stream.library.columns import Columns, Prepared, in_columns
from p2v_stream.model.feeding import LARGEST_BATCH, next_batch

FILES_AHEAD = 2  # for each CPU, so that a slow node does not hold up the others

log = logging.getLogger(__name__)


class _Batch(NamedTuple):
    deltas: list[Prepared]
    rejected_lines: list[bytes]


class _End(NamedTuple):
    findings: Findings
    messages: list[tuple[int, str]]  # what was logged, with its level


def read_on_cluster(reading: Reading, n_cpus: int) -> Iterator[tuple[Prepared, bytes]]:
    """The events of `reading.deltas()`. Its input must be files that every node sees."""
    paths, files = reading.paths or [], reading.files
    listed = [(path, list(files_of(path))) for path in paths]
    format = files.format.name if files.format else None
    runs: Iterator[Any] = ahead(
        (
            _read.remote(file, file != path, format, files.columns, reading.id_prefix, Path.cwd())
            for path, its_files in listed
            for file in its_files
        ),
        FILES_AHEAD * n_cpus,
    )
    for path, its_files in listed:
        with files.reading(path):
            for file in its_files:
                files.current = str(file)
                for found in map(result_of, next(runs)):
                    yield from _taken(found, reading)
    files.check()


def _taken(found: _Batch | _End, reading: Reading) -> Iterator[tuple[Prepared, bytes]]:
    if isinstance(found, _End):
        reading.files.findings.add(found.findings)
        for level, message in found.messages:
            log.log(level, "%s", message)
        return
    lines = iter(found.rejected_lines)
    for one in found.deltas:
        if isinstance(one, Columns):
            reading.events += len(one)
            yield one, b""
        else:
            reading.count(one.event)
            yield one, next(lines) if isinstance(one.event, Rejection) else b""


@ray.remote(num_cpus=1, max_retries=RETRIES)
def _read(
    file: Path, in_folder: bool, format: str | None, columns: dict[str, str], prefix: str, cwd: Path
) -> Iterator[_Batch | _End]:
    gc.set_threshold(100_000)  # events make many small objects, and no cycles
    files, lines = FileReader(format, columns), list[bytes]()

    def deltas() -> Iterator[Delta]:
        for found in files.read_file(file, in_folder):
            if isinstance(event := found.validated(to_event, files.findings.omissions), Rejection):
                lines.append(found.line)
            elif prefix:
                event = with_prefix(event, prefix)
            yield to_delta(event)

    logger, logged = logging.getLogger("p2v_stream"), BufferingHandler(1 << 30)
    logger.addHandler(logged)
    try:
        with nullcontext() if file.is_absolute() else chdir(cwd):  # messages name it as typed
            remaining = in_columns(deltas())
            while batch := next_batch(remaining, LARGEST_BATCH):
                n_rejected = sum(
                    isinstance(one, Delta) and isinstance(one.event, Rejection) for one in batch
                )
                yield _Batch(batch, lines[:n_rejected])
                del lines[:n_rejected]
    finally:
        logger.removeHandler(logged)
    yield _End(files.findings, [(one.levelno, one.getMessage()) for one in logged.buffer])
