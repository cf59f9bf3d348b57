"""Where a command's rankings go: to the terminal, and to a file if one is named."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import typer

from p2v_stream.cli.terminal import print_answer
from p2v_stream.embedded.api import P2V
from p2v_stream.formats.bibliography.writing import checked_writer

Out = Annotated[Path | None, typer.Option(help="Also write the results: .bib, .ris, .json, .csv")]

log = logging.getLogger(__name__)


class RankingOutput:
    """The file is written at the end, unless the command fails."""

    def __init__(self, library: P2V, json: bool, out: Path | None, offset: int = 0) -> None:
        self._library, self._json, self._out, self._offset = library, json, out, offset
        self._kept: list[Sequence[Mapping[str, Any]]] = []
        if out:
            checked_writer(out)

    def __enter__(self) -> Self:
        return self

    def add(self, results: Sequence[Mapping[str, Any]], heading: str = "") -> None:
        print_answer(results, self._json, heading, self._offset)
        if self._out:
            self._kept.append(results)

    def __exit__(self, failure: object, *_: object) -> None:
        if self._out and not failure:
            rows = [
                {"query": number, **result} if len(self._kept) > 1 else result
                for number, results in enumerate(self._kept, 1)
                for result in results
            ]
            self._library.write(self._out, rows)
            log.info("Wrote %s", self._out)
