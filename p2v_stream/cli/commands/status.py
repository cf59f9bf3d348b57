"""The command that shows a deployment's health."""

import sys
import time
from typing import Annotated

import typer
from rich.console import Console

from p2v_stream.cli.options import KAFKA, Json, with_settings
from p2v_stream.cli.terminal import print_json, print_table
from p2v_stream.settings import Settings

PAUSE_SECONDS = 3

Watch = Annotated[bool, typer.Option("--watch", help="Look again and again, until stopped")]


@with_settings(*KAFKA, "redis")
def status(settings: Settings, watch: Watch = False, json: Json = False) -> None:
    """Show whether the services are healthy, and exit with 1 if they are not."""
    from p2v_stream.streaming.monitoring.status import is_behind, look

    seen = look(settings)
    if is_behind(seen) and not watch:  # a backlog is wrong only if it grows
        time.sleep(PAUSE_SECONDS)
        seen = look(settings, seen)
    while True:
        if json:
            print_json(seen.model_dump())
        else:
            if watch:
                Console().clear()
                print(time.strftime("%Y-%m-%d %H:%M:%S"))
            rows = ((c.name, "ok" if c.ok else "WRONG", c.detail) for c in seen.checks)
            print_table(["", "", ""], rows)
        if not watch:
            raise typer.Exit(0 if seen.ok else 1)
        sys.stdout.flush()
        time.sleep(PAUSE_SECONDS)
        seen = look(settings, seen)


PANEL, COMMANDS = "Services", (status,)
