"""Questions about authors."""

from typing import Annotated, Any

import typer

from p2v_stream.cli.filters import Since, Until, Where, filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.paging import AuthorSort, Offset
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.cli.terminal import print_answer
from p2v_stream.embedded.api import P2V


def author(
    name: Annotated[str, typer.Argument(help="An author's name or id")],
    state: State,
    paper: Annotated[
        str | None,
        typer.Option(help="One of their papers, to choose among namesakes", metavar="ID"),
    ] = None,
    similar: Annotated[
        bool, typer.Option("--similar", help="Rank the authors most like this one instead")
    ] = False,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: Annotated[
        str, typer.Option(help="relevance, citations, newest or oldest; of authors, papers or name")
    ] = "relevance",
    k: Annotated[int | None, typer.Option("-k", min=1, help="How many results")] = None,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """List a person's papers in all spellings of their name, scored by their citations."""
    library = P2V(state)
    asked: dict[str, Any] = {"paper": paper, "offset": offset, "sort": sort}
    asked |= filtered(where, since, until)
    with RankingOutput(library, json, out, offset) as answers:
        if similar:
            answers.add(library.similar_authors(name, k or 10, **asked))
        else:
            answers.add(library.papers_by(name, k, **asked))


def authors(
    words: Annotated[list[str], typer.Argument(help="A name, or a part of one", metavar="NAME")],
    state: State,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: AuthorSort = "relevance",
    k: Count = 10,
    offset: Offset = 0,
    json: Json = False,
) -> None:
    """Find people by a part of their name, scored by their papers."""
    among = filtered(where, since, until)
    found = P2V(state).authors(" ".join(words), k, offset=offset, sort=sort, **among)
    print_answer(found, json, offset=offset)


def experts(
    words: Annotated[list[str], typer.Argument(help="A topic", metavar="WORD")],
    state: State,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: AuthorSort = "relevance",
    k: Count = 10,
    offset: Offset = 0,
    json: Json = False,
) -> None:
    """Rank the people who know most about a topic."""
    among = filtered(where, since, until)
    found = P2V(state).experts(" ".join(words), k, offset=offset, sort=sort, **among)
    print_answer(found, json, offset=offset)


PANEL, COMMANDS = "Questions", (author, authors, experts)
