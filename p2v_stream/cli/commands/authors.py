"""Questions about authors."""

from typing import Annotated

import typer

from p2v_stream.cli.filters import Since, Until, Where, filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.cli.terminal import print_answer
from p2v_stream.embedded.api import P2V


def author(
    name: Annotated[str, typer.Argument(help="An author's name or id")],
    state: State,
    similar: Annotated[
        bool, typer.Option("--similar", help="Rank the authors most like this one instead")
    ] = False,
    k: Annotated[int | None, typer.Option("-k", min=1, help="How many results")] = None,
    json: Json = False,
    out: Out = None,
) -> None:
    """List an author's papers, scored by their citations."""
    library = P2V(state)
    results = library.similar_authors(name, k or 10) if similar else library.papers_by(name, k)
    with RankingOutput(library, json, out) as answers:
        answers.add(results)


def experts(
    words: Annotated[list[str], typer.Argument(help="A topic", metavar="WORD")],
    state: State,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    k: Count = 10,
    json: Json = False,
) -> None:
    """Rank the authors who know most about a topic."""
    print_answer(P2V(state).experts(" ".join(words), k, **filtered(where, since, until)), json)


PANEL, COMMANDS = "Questions", (author, experts)
