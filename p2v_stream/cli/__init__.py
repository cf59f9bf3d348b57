"""The `p2v` command. Results go to standard output, and all else to standard error."""

import gc
import logging
import sys

import typer

from p2v_stream.cli import ask, demo, evaluate, services, train
from p2v_stream.cli.options import Command
from p2v_stream.cli.terminal import LogHandler
from p2v_stream.errors import P2VError

app = typer.Typer(
    help="Paper embeddings that stay fresh.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _add(panel: str, *commands: Command) -> None:
    for command in commands:
        app.command(rich_help_panel=panel)(command)


_add("On files", demo.demo, train.train, evaluate.evaluate, evaluate.tune)
_add("Questions", ask.similar, ask.infer, ask.export, ask.stats)
_add("Services", services.publish, services.ingest, services.trainer)


def main() -> None:
    gc.set_threshold(100_000)  # events make many small objects, and no cycles
    log = logging.getLogger("p2v_stream")
    log.addHandler(LogHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except P2VError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}{f': {error.filename}' * bool(error.filename)}")
