"""Commands for what went wrong, and for what might."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.cli.options import KAFKA, Json, State, with_settings
from p2v_stream.cli.terminal import plain, print_json
from p2v_stream.embedded.training import train_rejected_again
from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.backup import copy_library
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.purge import purge_folder
from p2v_stream.state.rejected import RejectedFile, SetAside

log = logging.getLogger(__name__)


@with_settings(*KAFKA)
def rejected(
    settings: Settings,
    state: Annotated[
        Path | None, typer.Option(help="List what `p2v train` set aside there, and not Kafka's")
    ] = None,
    resend: Annotated[
        bool, typer.Option("--resend", help="Send it all again, and take it off the list")
    ] = False,
    json: Json = False,
) -> None:
    """List what was set aside, with the place and the reason."""
    records: Iterable[SetAside]
    if state is None:
        from p2v_stream.streaming.ingest.rejected import read_rejected

        records = read_rejected(settings, resend)
    elif not state.is_dir():
        raise P2VError(f"{state} holds no library.")
    else:
        records = (
            train_rejected_again(StateFolder(state), settings) if resend else RejectedFile(state)
        )
    count = 0
    for record in records:
        count += 1
        if json:
            print_json(record.as_record())
        else:
            start = record.original[:100].decode(errors="backslashreplace")
            print(*map(plain, (record.place, record.reason, start)), sep="\t")
    log.info("%s: %d", "Sent again" if resend else "Set aside", count)


def backup(state: State, out: Annotated[Path, typer.Option(help="A new folder")]) -> None:
    """Copy a library, also while it is being written."""
    copy_library(StateFolder(state), StateFolder(out))
    log.info("Copied %s to %s", state, out)


def restore(
    backup: Annotated[Path, typer.Argument(help="A backup's folder")], state: State
) -> None:
    """Check a backup, and make it the library in an empty folder."""
    copy_library(StateFolder(backup), StateFolder(state))
    log.info("Restored %s to %s", backup, state)


def purge(state: State) -> None:
    """Take the text of deleted papers off the disk now, also beside a trainer."""
    if kept := purge_folder(StateFolder(state)):
        log.warning(
            f"{state} is purged, but NFS keeps {len(kept)} removed files, such as {kept[0]}, until "
            "the processes that have them open move on. Those may hold deleted text."
        )
    else:
        log.info("%s holds no deleted text", state)


PANEL, COMMANDS = "Recovery", (rejected, backup, restore, purge)
