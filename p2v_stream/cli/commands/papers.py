"""Questions about papers."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.answers.related import Method
from p2v_stream.cli.filters import Since, Until, Where, filtered
from p2v_stream.cli.inputs import Columns, Format, InputPaths, column_map
from p2v_stream.cli.options import Count, Json, State
from p2v_stream.cli.paging import Offset, Sort
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.cli.terminal import print_json, print_table
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.formats.id_files import read_list
from p2v_stream.formats.queries import read_queries
from p2v_stream.snapshot.snapshot import Result

log = logging.getLogger(__name__)


def similar(
    state: State,
    ids: Annotated[list[str] | None, typer.Argument(help="Papers' ids", metavar="ID")] = None,
    ids_from: Annotated[Path | None, typer.Option(help="A file with one id a line")] = None,
    together: Annotated[bool, typer.Option("--together", help="One ranking for them all")] = False,
    by: Annotated[Method, typer.Option(help="The evidence to go by")] = "blend",
    where: Where = None,
    since: Since = None,
    until: Until = None,
    word: Annotated[str | None, typer.Option(help="Rank the words near this one instead")] = None,
    sort: Sort = "relevance",
    k: Count = 10,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """Rank the papers related to each of these, and say why."""
    if bool(word) == bool(ids or ids_from):
        raise P2VError("Name a paper's id, or give --ids-from FILE, or else --word WORD.")
    library = P2V(state)
    if word:
        if where or since or until or offset or sort != "relevance" or by != "blend":
            raise P2VError("Filters, --by, --offset and --sort are for papers, and not for words.")
        with RankingOutput(library, json, out) as answers:
            return answers.add(library.similar_words(word, k))
    asked = [*(ids or []), *(read_list(ids_from) if ids_from else [])]
    groups = [asked] if together else [[name] for name in asked]
    rankings = [
        library.similar(
            [*seeds], k, by=by, offset=offset, sort=sort, **filtered(where, since, until)
        )
        for seeds in groups
    ]
    with RankingOutput(library, json, out, offset) as answers:
        for seeds, results in zip(groups, rankings, strict=True):
            answers.add(results, f"Related to {seeds[0]}" if len(groups) > 1 else "")
    return None


def search(
    words: Annotated[list[str], typer.Argument(help="Words, names or an id", metavar="WORD")],
    state: State,
    titles: Annotated[bool, typer.Option("--titles", help="Look in titles alone")] = False,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: Sort = "relevance",
    k: Count = 10,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """Find papers by their words, their title, their authors or their id."""
    library, text = P2V(state), " ".join(words)
    with RankingOutput(library, json, out, offset) as answers:
        answers.add(
            library.search(
                text, k, titles=titles, offset=offset, sort=sort, **filtered(where, since, until)
            )
        )


def recommend(
    files: InputPaths,
    state: State,
    format: Format = None,
    column: Columns = None,
    where: Where = None,
    since: Since = None,
    until: Until = None,
    sort: Sort = "relevance",
    k: Count = 10,
    offset: Offset = 0,
    json: Json = False,
    out: Out = None,
) -> None:
    """Rank what each draft, or each {"context": "a sentence"}, should cite."""
    library, asked, unanswered = P2V(state), 0, 0
    with RankingOutput(library, json, out, offset) as answers:
        for asked, query in enumerate(read_queries(files, format, column_map(column)), 1):
            results: list[Result] = []
            try:
                if isinstance(query, Rejection):
                    raise NoKnownWords(f"{query.place}: {query.reason}")
                results = library.recommend(
                    query, k, offset=offset, sort=sort, **filtered(where, since, until)
                )
            except NoKnownWords as error:
                log.warning("No answer to query %d. %s", asked, error)
                unanswered += 1
            title = query if isinstance(query, str) else getattr(query, "title", None)
            title = getattr(query, "context", title)
            answers.add(results, f"To cite for {(title or '')[:100] or f'query {asked}'}")
        if unanswered == asked:
            raise P2VError("No query could be answered." if asked else "The input holds no query.")


def stats(state: State, json: Json = False) -> None:
    """Count what the library holds."""
    facts = P2V(state).stats()
    if json:
        print_json(facts)
    else:
        print_table(["", ""], ((k, f"{v:,}" if type(v) is int else v) for k, v in facts.items()))


PANEL, COMMANDS = "Questions", (similar, search, recommend, stats)
