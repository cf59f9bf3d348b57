"""Files into a library."""

import logging
import time
from typing import Annotated

import typer

from p2v_stream.cli.inputs import Columns, Format, OptionalFiles, column_map
from p2v_stream.cli.options import State, with_settings
from p2v_stream.cli.terminal import progress_bars
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.settings import TRAINING, Settings

log = logging.getLogger(__name__)


@with_settings(*TRAINING, "threads")
def train(
    settings: Settings,
    state: State,
    files: OptionalFiles = None,
    format: Format = None,
    column: Columns = None,
    batch: Annotated[
        bool, typer.Option("--batch", help="Retrain everything, in a new vector space")
    ] = False,
) -> None:
    """Stream files into a library, new or existing."""
    if not files and not (batch and state.exists()):
        raise P2VError("Name the files to read, or retrain an existing library with --batch.")
    started = time.perf_counter()
    library = P2V(state, **settings.model_dump(exclude_unset=True))
    with progress_bars() as progress:
        report = library.train(
            files or [], batch=batch, format=format, columns=column_map(column), progress=progress
        )
    stats = library.stats()
    log.info(
        f"Read {report['events']:,} events in {time.perf_counter() - started:.1f} s. The library "
        f"has {stats['papers']:,} papers, {stats['citations']:,} citations and "
        f"{stats['words']:,} words."
    )
    if report["rejected"]:
        log.warning(f"Lines set aside: {report['rejected']}. See `p2v rejected --state {state}`.")


PANEL, COMMANDS = "On files", (train,)
