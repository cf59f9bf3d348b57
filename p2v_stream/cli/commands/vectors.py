"""Commands that write vectors to a file."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.answers.vectors import Kind, Named, concatenated
from p2v_stream.cli.inputs import Columns, Files, Format, column_map
from p2v_stream.cli.options import State
from p2v_stream.embedded.api import P2V
from p2v_stream.formats.npz import write_npz

Out = Annotated[Path, typer.Option(help="The .npz file to write")]

log = logging.getLogger(__name__)


def infer(
    files: Files, state: State, out: Out, format: Format = None, column: Columns = None
) -> None:
    """Write vectors for papers that the library has not seen."""
    _write(out, P2V(state).infer(files, format=format, columns=column_map(column)))


def export(
    state: State,
    out: Out,
    kind: Annotated[
        Kind, typer.Option(help="Papers as published, as trained or retrofitted; words; authors")
    ] = "papers",
    concatenate: Annotated[
        Path | None, typer.Option(help="Another library, whose vectors are joined on")
    ] = None,
) -> None:
    """Write the library's vectors."""
    named = P2V(state).vectors(kind)
    if concatenate:
        joined = concatenated(named, P2V(concatenate).vectors(kind))
        if left_out := len(named.ids) - len(joined.ids):
            log.warning("Left out %d that %s does not have", left_out, concatenate)
        named = joined
    _write(out, named)


def _write(out: Path, named: Named) -> None:
    write_npz(out, *named)
    log.info("Wrote %d vectors to %s", len(named.ids), out)


PANEL, COMMANDS = "On files", (infer, export)
