"""Lists of papers for another program."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from p2v_stream.answers.filters import Filters
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.options import State
from p2v_stream.embedded.api import P2V
from p2v_stream.formats.queries.id_files import read_ranked


@filtered
def write(
    state: State,
    out: Annotated[Path, typer.Option(help="The file to write: .bib, .ris, .csv or CSL .json")],
    ids: Annotated[
        list[str] | None, typer.Argument(help="Papers' ids, or none for all", metavar="ID")
    ] = None,
    ids_from: Annotated[
        Path | None,
        typer.Option(help="A file with one id a line, or with what --json printed; - for a pipe"),
    ] = None,
    format: Annotated[str | None, typer.Option(help="bibtex, ris, csl-json or csv")] = None,
    **filters: Unpack[Filters],
) -> None:
    """Write papers for a reference manager or a spreadsheet."""
    listed = [*(ids or []), *(read_ranked(ids_from) if ids_from else [])]
    P2V(state).write(out, listed if ids or ids_from else None, format=format, **filters)


PANEL, COMMANDS = "Questions", (write,)
