"""The `p2v` command. Results go to standard output, and all else to standard error."""

import gc
import logging
import pkgutil
import sys
from importlib import import_module

import typer

from p2v_stream.cli import commands
from p2v_stream.cli.terminal import LogHandler
from p2v_stream.errors import P2VError

app = typer.Typer(
    help="Paper embeddings that stay fresh.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for found in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
    module = import_module(found.name)
    for command in module.COMMANDS:
        app.command(rich_help_panel=module.PANEL)(command)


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
