"""Reviewers for submissions."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from p2v_stream.answers.filters import Filters
from p2v_stream.answers.reviewers.types import COAUTHOR_YEARS
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.inputs import Columns, Format, column_map
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.terminal import print_answer
from p2v_stream.embedded.api import P2V
from p2v_stream.formats.queries.id_files import read_list


@filtered
def reviewers(
    state: State,
    ids: Annotated[list[str] | None, typer.Argument(help="Submissions' ids", metavar="ID")] = None,
    ids_from: Annotated[Path | None, typer.Option(help="A file with one id a line")] = None,
    drafts: Annotated[Path | None, typer.Option(help="Submissions outside the library")] = None,
    format: Format = None,
    column: Columns = None,
    pool: Annotated[
        Path | None, typer.Option(help='The people to choose among: {"id", "papers"} on each line')
    ] = None,
    conflicts: Annotated[
        Path | None, typer.Option(help="Further conflicts: SUBMISSION,REVIEWER on each line")
    ] = None,
    keep_conflicts: Annotated[
        bool, typer.Option("--keep-conflicts", help="Keep authors and their recent co-authors")
    ] = False,
    coauthor_years: Annotated[
        int, typer.Option(min=0, help="For how long a paper together is a conflict")
    ] = COAUTHOR_YEARS,
    assign: Annotated[
        int | None, typer.Option(min=1, help="Assign so many reviewers to each submission")
    ] = None,
    load: Annotated[
        int | None, typer.Option(min=1, help="The most submissions for one (an even share)")
    ] = None,
    affinities: Annotated[
        Path | None, typer.Option(help="Also write every affinity, as CSV for OpenReview's matcher")
    ] = None,
    k: Count = 10,
    json: Json = False,
    **filters: Unpack[Filters],
) -> None:
    """Rank the people who could review each submission, or assign them."""
    rankings = P2V(state).reviewers(
        [*(ids or []), *(read_list(ids_from) if ids_from else [])],
        k,
        drafts=drafts,
        format=format,
        columns=column_map(column),
        pool=pool,
        conflicts=conflicts or (),
        keep_conflicts=keep_conflicts,
        coauthor_years=coauthor_years,
        assign=assign,
        load=load,
        affinities=affinities,
        **filters,
    )
    for ranking in rankings:
        # A plain list has no next page to point to.
        print_answer(ranking if json else [*ranking], json, f"To review {ranking.submission}")


PANEL, COMMANDS = "Questions", (reviewers,)
