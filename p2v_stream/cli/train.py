"""Files into a library."""

import logging
import time
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.cli.options import State, with_settings
from p2v_stream.cli.terminal import progress_bars
from p2v_stream.embedded import P2V, REJECTED
from p2v_stream.errors import P2VError
from p2v_stream.settings import TRAINING, Settings

log = logging.getLogger(__name__)


@with_settings(*TRAINING, "threads")
def train(
    settings: Settings,
    state: State,
    files: Annotated[
        list[Path] | None, typer.Argument(help="JSON Lines, plain or .gz", metavar="FILE")
    ] = None,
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
        report = library.train(files or [], batch=batch, progress=progress)
    stats = library.stats()
    log.info(
        f"Read {report['events']:,} events in {time.perf_counter() - started:.1f} s. The library "
        f"has {stats['papers']:,} papers, {stats['citations']:,} citations and "
        f"{stats['words']:,} words."
    )
    if report["rejected"]:
        log.warning("Lines set aside: %d. %s lists them.", report["rejected"], state / REJECTED)
