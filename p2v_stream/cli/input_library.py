"""The library of the files that `p2v serve` was given, which is trained only once."""

import hashlib
import json
import logging
import os
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from p2v_stream.cli.terminal import progress_bars
from p2v_stream.cli.training_report import report_training
from p2v_stream.embedded.api import P2V
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.recognition import files_of
from p2v_stream.state.reading import ReadOnlyFolder
from p2v_stream.storage.cache import keep, recall

LAST_INPUT = "last-input-1.json"  # in the library's cache; the number is its layout's version

log = logging.getLogger(__name__)


class _LastInput(BaseModel):
    fingerprint: str


def cached_library(name: str) -> Path:
    """The folder of a library for which the user named none."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "p2v-stream" / "libraries" / name


def short_name(file: Path) -> str:
    """
    >>> short_name(Path("exports/scopus.csv.gz")), short_name(Path("-"))
    ('scopus', 'input')
    """
    return file.resolve().name.partition(".")[0].strip("-")[:40] or "input"


class InputLibrary:
    """With no `state`, its folder is named after the input, so it holds only these files."""

    def __init__(
        self, files: list[Path], format: str | None, columns: Mapping[str, str], state: Path | None
    ) -> None:
        self._files, self._format, self._columns = files, format, columns
        self._input = _LastInput(fingerprint=self._fingerprint())
        self.state = state or cached_library(
            f"{short_name(files[0])}-{self._input.fingerprint[:8]}"
        )

    def train(self) -> None:
        """Does nothing if these files, unchanged, are the last that it was given."""
        folder, started = ReadOnlyFolder(self.state), time.perf_counter()
        if folder.exists() and recall(folder.cache, LAST_INPUT, _LastInput) == self._input:
            return log.info("These files have not changed since they were trained.")
        log.info("%s the library in %s", "Adding to" if folder.exists() else "Training", self.state)
        library = P2V(self.state)
        with progress_bars() as progress:
            progress("Reading", 0, None)  # the first batch may take seconds
            library.train(
                self._files, format=self._format, columns=self._columns, progress=progress
            )
        keep(folder.cache, LAST_INPUT, self._input)
        report_training(library.summary(), self.state, time.perf_counter() - started)

    def _fingerprint(self) -> str:
        """Of names, sizes and times, so that no file is read. A pipe is new each time."""
        if (paths := Reading(self._files, self._format, self._columns).paths) is None:
            return uuid.uuid4().hex
        stats = [(file.resolve(), file.stat()) for path in paths for file in files_of(path)]
        files = [(str(file), stat.st_size, stat.st_mtime_ns) for file, stat in stats]
        described = json.dumps([files, self._format, sorted(self._columns.items())])
        return hashlib.sha256(described.encode()).hexdigest()
