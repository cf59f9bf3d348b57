"""The search box on the command line."""

import logging
from pathlib import Path
from typing import Annotated, Unpack

import typer

from p2v_stream.answers.listing import Listing
from p2v_stream.answers.options import Options
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import NoKnownWords, NotFound, P2VError
from p2v_stream.formats.queries.id_files import read_lines
from p2v_stream.indexes.full_text.query import BadQuery

Words = Annotated[
    list[str] | None, typer.Argument(help="Words, a question, names or an id", metavar="WORD")
]

log = logging.getLogger(__name__)


@filtered
def search(
    state: State,
    words: Words = None,
    queries_from: Annotated[Path | None, typer.Option(help="A file with one query a line")] = None,
    titles: Annotated[bool, typer.Option("--titles", help="Look in titles alone")] = False,
    k: Count = 10,
    json: Json = False,
    out: Out = None,
    **options: Unpack[Options],
) -> None:
    """Find papers by their words, their meaning, their authors or their id."""
    if bool(words) == bool(queries_from):
        raise P2VError("Give some words to search for, or else --queries-from FILE.")
    queries = read_lines(queries_from) if queries_from else [" ".join(words or ())]
    if not queries:
        raise P2VError(f"{queries_from} holds no query.")
    library = P2V(state)
    with RankingOutput(library, json, out, options.get("offset", 0)) as answers:
        for number, query in enumerate(queries, 1):
            try:
                found = library.search(query, k, titles=titles, **options)
            except (BadQuery, NoKnownWords, NotFound) as error:
                if not queries_from:
                    raise
                log.warning("No answer to line %d. %s", number, error)
                found = Listing([], 0)
            answers.add(found, f"Results for {query[:100]!r}" if queries_from else "")


PANEL, COMMANDS = "Questions", (search,)
