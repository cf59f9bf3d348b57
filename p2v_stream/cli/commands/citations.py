"""What a paper cites, and what cites it."""

from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.cli.filters import Since, Until, Where, filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.paging import Offset, Sort
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.embedded.api import P2V
from p2v_stream.formats.id_files import read_list

Paper = Annotated[str, typer.Argument(help="A paper's id", metavar="ID")]


def references(
    id: Paper,
    state: State,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: Sort = "relevance",
    k: Count = 100,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """List the works that a paper cites, scored by their citations."""
    library, among = P2V(state), filtered(where, since, until)
    with RankingOutput(library, json, out, offset) as answers:
        answers.add(library.references(id, k, offset=offset, sort=sort, **among))


def citers(
    id: Paper,
    state: State,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: Sort = "relevance",
    k: Count = 10,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """List the papers that cite a paper, scored by their own citations."""
    library, among = P2V(state), filtered(where, since, until)
    with RankingOutput(library, json, out, offset) as answers:
        answers.add(library.citers(id, k, offset=offset, sort=sort, **among))


def missing(
    state: State,
    ids: Annotated[
        list[str] | None, typer.Argument(help="Count only these papers' references", metavar="ID")
    ] = None,
    ids_from: Annotated[Path | None, typer.Option(help="A file with one id a line")] = None,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: Sort = "relevance",
    k: Count = 20,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """Rank the works that the library cites and does not hold, by how many papers cite them."""
    library, among = P2V(state), filtered(where, since, until)
    citing = [*(ids or []), *read_list(ids_from)] if ids_from else ids or None
    with RankingOutput(library, json, out, offset) as answers:
        answers.add(library.missing(k, cited_by=citing, offset=offset, sort=sort, **among))


PANEL, COMMANDS = "Questions", (references, citers, missing)
