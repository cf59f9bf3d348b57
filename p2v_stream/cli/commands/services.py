"""Commands that talk to Kafka. They import it late, which keeps the others quick to start."""

import logging
from typing import Annotated

import typer

from p2v_stream.cli.inputs import Columns, Format, IdPrefix, InputPaths, column_map
from p2v_stream.cli.options import KAFKA, METRICS, AcceptLoss, State, with_settings
from p2v_stream.cli.service import as_service
from p2v_stream.cli.terminal import progress_bars
from p2v_stream.cli.training_report import unread_lines
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.tables.header import checked_columns
from p2v_stream.settings import TRAINING, Settings

log = logging.getLogger(__name__)


@with_settings(*KAFKA)
def publish(
    files: InputPaths,
    settings: Settings,
    format: Format = None,
    column: Columns = None,
    id_prefix: IdPrefix = "",
) -> None:
    """Send files of events to Kafka."""
    from p2v_stream.streaming.ingest.publish import publish

    reading = Reading(files, format, column_map(column), id_prefix)
    with progress_bars() as progress:
        publish(reading, settings, progress)
    for line in unread_lines(reading.unread):
        log.info("%s", line)
    log.info(f"Published {reading.events:,} events. Lines set aside: {reading.rejected:,}.")


@with_settings(*KAFKA, "encoder", *METRICS)
def ingest(settings: Settings, accept_loss: AcceptLoss = False, column: Columns = None) -> None:
    """Turn events and a database's changes into deltas, until stopped. Run as many as you need."""
    from p2v_stream.streaming.ingest.worker import run_ingest

    run_ingest(settings, as_service(), checked_columns(column_map(column)), accept_loss)


@with_settings(
    *KAFKA,
    "redis",
    "vector_set",
    "attribute",
    "sink",
    "sink_tolerance",
    *METRICS,
    "snapshot_seconds",
    "checkpoint_seconds",
    *TRAINING,
    "threads",
)
def trainer(
    state: State,
    settings: Settings,
    accept_loss: AcceptLoss = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Replace another library in the namespace")
    ] = False,
) -> None:
    """Train on the deltas and keep Redis and any further sinks current, until stopped."""
    from p2v_stream.streaming.trainer.service import run_trainer

    run_trainer(state, settings, as_service(), accept_loss, take_over)


PANEL, COMMANDS = "Services", (publish, ingest, trainer)
