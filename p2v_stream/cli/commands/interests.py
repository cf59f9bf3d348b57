"""Saved interests, and the new papers that have matched them."""

import logging
from pathlib import Path
from typing import Annotated, Unpack, cast

import typer

from p2v_stream.alerts.saving import DEFAULT_PER_WEEK
from p2v_stream.answers.filters import TYPED, Filters
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.options import Count, Json, State, Unlike, UnlikeFrom, ids_of
from p2v_stream.cli.terminal import print_json, print_records
from p2v_stream.embedded.interests import Interests

Name = Annotated[str, typer.Argument(help="The interest's name")]
Kept = Annotated[list[str] | None, typer.Argument(help="Papers like those wanted", metavar="ID")]
KeptFrom = Annotated[Path | None, typer.Option(help="A file with one id a line")]
Text = Annotated[str | None, typer.Option(help="A few words on the subject")]
SEEDS_SHOWN, CHARACTERS_SHOWN = 3, 60

log = logging.getLogger(__name__)
interests = typer.Typer(
    name="interests",
    help="Add, change, list and remove what readers want alerts for.",
    no_args_is_help=True,
)


@interests.command()
@filtered
def add(
    name: Name,
    state: State,
    ids: Kept = None,
    ids_from: KeptFrom = None,
    unlike: Unlike = None,
    unlike_from: UnlikeFrom = None,
    text: Text = None,
    per_week: Annotated[float, typer.Option(help="About how many papers")] = DEFAULT_PER_WEEK,
    **filters: Unpack[Filters],
) -> None:
    """Save an interest. Papers that arrive from now on are matched against it."""
    papers, dismissed = ids_of(ids, ids_from), ids_of(unlike, unlike_from)
    Interests(state).add(name, papers, unlike=dismissed, text=text, per_week=per_week, **filters)
    log.info("Saved %r. `p2v alerts` lists the new papers that match it.", name)


@interests.command()
@filtered
def update(
    name: Name,
    state: State,
    ids: Kept = None,
    ids_from: KeptFrom = None,
    unlike: Unlike = None,
    unlike_from: UnlikeFrom = None,
    forget: Annotated[
        list[str] | None, typer.Option(help="Take this paper off both lists", metavar="ID")
    ] = None,
    text: Text = None,
    per_week: Annotated[float | None, typer.Option(help="About how many papers")] = None,
    unfiltered: Annotated[bool, typer.Option("--unfiltered", help="Drop its filters")] = False,
    **filters: Unpack[Filters],
) -> None:
    """Add kept and dismissed papers to an interest, or replace its text, rate or filters."""
    Interests(state).update(
        name,
        ids_of(ids, ids_from),
        unlike=ids_of(unlike, unlike_from),
        forget=forget or (),
        text=text,
        per_week=per_week,
        **cast(Filters, dict.fromkeys(TYPED if unfiltered else ()) | filters),
    )
    log.info("Changed %r", name)


@interests.command("list")
def list_(state: State, json: Json = False) -> None:
    """List the saved interests."""
    saved = Interests(state).list()
    for interest in saved:
        if json:
            print_json(interest)
        n_more = len(papers := interest["papers"]) - SEEDS_SHOWN
        interest["papers"] = papers[:SEEDS_SHOWN] + [f"{n_more} more"] * (n_more > 0)
        interest["text"] = (interest["text"] or "")[:CHARACTERS_SHOWN]
        interest["unlike"] = len(interest["unlike"]) or None
        interest["exclude"] = len(interest["exclude"]) or None
        interest["per_week"] = f"{interest['per_week']:g}"
        interest["where"] = [f"{f}={v}" for f, values in interest["where"].items() for v in values]
    if not json:
        print_records(saved) if saved else print("There are no interests.")


@interests.command()
def remove(name: Name, state: State) -> None:
    """Remove an interest, and its alerts."""
    Interests(state).remove(name)
    log.info("Removed %r", name)


def alerts(
    state: State,
    name: Annotated[str | None, typer.Argument(help="One interest, or none for all")] = None,
    k: Count = 50,
    json: Json = False,
) -> None:
    """List the new papers that have matched saved interests, newest first."""
    found = Interests(state).alerts(name, k)
    if json:
        for alert in found:
            print_json(alert)
    else:
        print_records(found) if found else print("No new paper has matched yet.")


PANEL, COMMANDS = "Alerts", (interests, alerts)
