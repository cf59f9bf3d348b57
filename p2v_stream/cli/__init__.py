"""The `p2v` command. Results go to standard output, and all else to standard error."""

import logging
import sys

import typer

from p2v_stream.cli import ask, demo, evaluate, services, train
from p2v_stream.cli.terminal import LogHandler
from p2v_stream.errors import P2VError

app = typer.Typer(
    help="Paper embeddings that stay fresh.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PANELS = {
    "On files": [demo.demo, train.train, evaluate.evaluate, evaluate.tune],
    "Questions": [ask.similar, ask.infer, ask.export, ask.stats],
    "Services": [services.publish, services.ingest, services.trainer],
}
for panel, commands in PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def main() -> None:
    log = logging.getLogger("p2v_stream")
    log.addHandler(LogHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except P2VError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}{f': {error.filename}' * bool(error.filename)}")
