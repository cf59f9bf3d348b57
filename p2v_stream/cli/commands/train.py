"""Files into a library, and the retraining of one that is in use."""

import logging
import time
from typing import Annotated

import typer

from p2v_stream.cli.inputs import Columns, Format, IdPrefix, OptionalInputPaths, column_map
from p2v_stream.cli.options import AcceptLoss, Json, Ray, Shards, State, with_settings
from p2v_stream.cli.terminal import print_json, progress_bars
from p2v_stream.cli.training_report import report_training
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.settings import TRAINING, Settings

log = logging.getLogger(__name__)


@with_settings(*TRAINING, "encoder", "threads")
def train(
    settings: Settings,
    state: State,
    files: OptionalInputPaths = None,
    format: Format = None,
    column: Columns = None,
    id_prefix: IdPrefix = "",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let records replace other works with their ids")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Load the files, then train everything afresh")
    ] = False,
    new_space: Annotated[
        bool, typer.Option("--new-space", help="With --batch, leave the library's vector space")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON")] = False,
    accept_loss: AcceptLoss = False,
    ray: Ray = None,
    shards: Shards = None,
) -> None:
    """Stream files into a library, new or existing, and report what they held."""
    if not files and not (batch and state.exists()):
        raise P2VError("Name the files to read, or retrain an existing library with --batch.")
    started = time.perf_counter()
    library = P2V(state, **settings.model_dump(exclude_unset=True))
    with progress_bars() as progress:
        library.train(
            files or [],
            batch=batch,
            new_space=new_space,
            format=format,
            columns=column_map(column),
            id_prefix=id_prefix,
            overwrite=overwrite,
            progress=progress,
            accept_loss=accept_loss,
            ray=ray,
            shards=shards,
        )
    report_training(library.summary(), state, time.perf_counter() - started, json)


@with_settings(*TRAINING, "encoder", "threads")
def rebuild(
    settings: Settings,
    state: State,
    new_space: Annotated[
        bool, typer.Option("--new-space", help="Leave the space, as for another dimension or model")
    ] = False,
    accept_worse: Annotated[
        bool, typer.Option("--accept-worse", help="Take the result even if it may be worse")
    ] = False,
    ray: Ray = None,
    shards: Shards = None,
    json: Json = False,
) -> None:
    """Retrain a library in the same vector space, while its trainer goes on."""
    library = P2V(state, **settings.model_dump(exclude_unset=True))
    with progress_bars() as progress:
        result = library.rebuild(
            new_space=new_space,
            accept_worse=accept_worse,
            ray=ray,
            shards=shards,
            progress=progress,
        )
    if json:
        print_json(result)
    if not result["taken"]:
        why = (
            "Too few papers have text or cite one another for the rebuild to be scored"
            if result["before"] is None
            else "The rebuild scores worse on held-out papers"
        )
        raise P2VError(
            f"{why}, so it was not taken and the library is as it was. --accept-worse takes it "
            "all the same."
        )
    log.info("The rebuild has taken over, in the space %s.", result["space"])


PANEL, COMMANDS = "On files", (train, rebuild)
