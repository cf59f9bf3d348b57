"""Questions about authors."""

from typing import Annotated, Any, Unpack

import typer

from p2v_stream.answers.filters import Filters
from p2v_stream.answers.options import AuthorOptions
from p2v_stream.cli.filters import Offset, filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.cli.terminal import print_answer
from p2v_stream.embedded.api import P2V


@filtered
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
    sort: Annotated[
        str, typer.Option(help="relevance, citations, newest or oldest; of authors, papers or name")
    ] = "relevance",
    k: Annotated[int | None, typer.Option("-k", min=1, help="How many results")] = None,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
    **filters: Unpack[Filters],
) -> None:
    """List a person's papers in all spellings of their name, scored by their citations."""
    library = P2V(state)
    asked: dict[str, Any] = {"paper": paper, "offset": offset, "sort": sort, **filters}
    with RankingOutput(library, json, out, offset) as answers:
        if similar:
            answers.add(library.similar_authors(name, k or 10, **asked))
        else:
            answers.add(library.papers_by(name, k, **asked))


@filtered
def authors(
    words: Annotated[list[str], typer.Argument(help="A name, or a part of one", metavar="NAME")],
    state: State,
    k: Count = 10,
    json: Json = False,
    **options: Unpack[AuthorOptions],
) -> None:
    """Find people by a part of their name, scored by their papers."""
    found = P2V(state).authors(" ".join(words), k, **options)
    print_answer(found, json, offset=options.get("offset", 0))


@filtered
def experts(
    words: Annotated[list[str], typer.Argument(help="A topic", metavar="WORD")],
    state: State,
    k: Count = 10,
    json: Json = False,
    **options: Unpack[AuthorOptions],
) -> None:
    """Rank the people who know most about a topic."""
    found = P2V(state).experts(" ".join(words), k, **options)
    print_answer(found, json, offset=options.get("offset", 0))


PANEL, COMMANDS = "Questions", (author, authors, experts)
