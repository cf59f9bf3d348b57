"""The `p2v` command. Results go to standard output, and all else to standard error."""

import gc
import pkgutil
from importlib import import_module
from typing import Annotated

import typer

from p2v_stream.cli import commands, logs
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
        if isinstance(command, typer.Typer):
            app.add_typer(command, rich_help_panel=module.PANEL)
        else:
            app.command(rich_help_panel=module.PANEL)(command)


@app.callback()
def _start_the_log(
    log_format: Annotated[
        logs.LogFormat, typer.Option(help="Of the log on standard error", envvar="P2V_LOG_FORMAT")
    ] = logs.LogFormat.TEXT,
) -> None:
    logs.start(log_format)


def main() -> None:
    gc.set_threshold(100_000)  # events make many small objects, and no cycles
    try:
        app()
    except P2VError as error:
        logs.fail(str(error))
    except OSError as error:
        logs.fail(f"{error.strerror or error}{f': {error.filename}' * bool(error.filename)}")
    finally:
        gc.freeze()  # or the exit would search a whole library for cycles
