"""What a paper cites, and what cites it."""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from p2v_stream.answers.options import Options
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.embedded.api import P2V
from p2v_stream.formats.queries.id_files import read_list

Paper = Annotated[str, typer.Argument(help="A paper's id", metavar="ID")]


@filtered
def references(
    id: Paper,
    state: State,
    k: Count = 100,
    json: Json = False,
    out: Out = None,
    **options: Unpack[Options],
) -> None:
    """List the works that a paper cites, scored by their citations."""
    library = P2V(state)
    with RankingOutput(library, json, out, options.get("offset", 0)) as answers:
        answers.add(library.references(id, k, **options))


@filtered
def citers(
    id: Paper,
    state: State,
    k: Count = 10,
    json: Json = False,
    out: Out = None,
    **options: Unpack[Options],
) -> None:
    """List the papers that cite a paper, scored by their own citations."""
    library = P2V(state)
    with RankingOutput(library, json, out, options.get("offset", 0)) as answers:
        answers.add(library.citers(id, k, **options))


@filtered
def missing(
    state: State,
    ids: Annotated[
        list[str] | None, typer.Argument(help="Count only these papers' references", metavar="ID")
    ] = None,
    ids_from: Annotated[Path | None, typer.Option(help="A file with one id a line")] = None,
    k: Count = 20,
    json: Json = False,
    out: Out = None,
    **options: Unpack[Options],
) -> None:
    """Rank the works that the library cites and does not hold, by how many papers cite them."""
    library = P2V(state)
    citing = [*(ids or []), *read_list(ids_from)] if ids_from else ids or None
    with RankingOutput(library, json, out, options.get("offset", 0)) as answers:
        answers.add(library.missing(k, cited_by=citing, **options))


PANEL, COMMANDS = "Questions", (references, citers, missing)
