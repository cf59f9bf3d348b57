"""Questions about papers."""

import logging
from pathlib import Path
from typing import Annotated, Unpack

import typer

from p2v_stream.answers.options import Options
from p2v_stream.answers.related import Method
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.inputs import Columns, Format, InputPaths, column_map
from p2v_stream.cli.options import Count, Json, State, Unlike, UnlikeFrom, ids_of
from p2v_stream.cli.rankings import Out, RankingOutput
from p2v_stream.cli.terminal import print_json, print_table
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.formats.queries.drafts import read_queries
from p2v_stream.formats.queries.id_files import read_list
from p2v_stream.snapshot.snapshot import Result

log = logging.getLogger(__name__)


@filtered
def similar(
    state: State,
    ids: Annotated[list[str] | None, typer.Argument(help="Papers' ids", metavar="ID")] = None,
    ids_from: Annotated[Path | None, typer.Option(help="A file with one id a line")] = None,
    unlike: Unlike = None,
    unlike_from: UnlikeFrom = None,
    together: Annotated[bool, typer.Option("--together", help="One ranking for them all")] = False,
    by: Annotated[Method, typer.Option(help="The evidence to go by")] = "blend",
    word: Annotated[str | None, typer.Option(help="Rank the words near this one instead")] = None,
    k: Count = 10,
    json: Json = False,
    out: Out = None,
    **options: Unpack[Options],
) -> None:
    """Rank the papers related to each of these, and say why."""
    if bool(word) == bool(ids or ids_from):
        raise P2VError("Name a paper's id, or give --ids-from FILE, or else --word WORD.")
    library = P2V(state)
    if word:
        if options or unlike or unlike_from or by != "blend":
            raise P2VError(
                "Filters, --by, --unlike, --offset and --sort are for papers, and not for words."
            )
        with RankingOutput(library, json, out) as answers:
            return answers.add(library.similar_words(word, k))
    asked = [*(ids or []), *(read_list(ids_from) if ids_from else [])]
    dismissed = ids_of(unlike, unlike_from)
    groups = [asked] if together else [[name] for name in asked]
    rankings = [
        library.similar([*seeds], k, unlike=dismissed, by=by, **options) for seeds in groups
    ]
    with RankingOutput(library, json, out, options.get("offset", 0)) as answers:
        for seeds, results in zip(groups, rankings, strict=True):
            answers.add(results, f"Related to {seeds[0]}" if len(groups) > 1 else "")
    return None


@filtered
def recommend(
    files: InputPaths,
    state: State,
    format: Format = None,
    column: Columns = None,
    k: Count = 10,
    json: Json = False,
    out: Out = None,
    **options: Unpack[Options],
) -> None:
    """Rank what each draft, or each {"context": "a sentence"}, should cite."""
    library, asked, unanswered = P2V(state), 0, 0
    with RankingOutput(library, json, out, options.get("offset", 0)) as answers:
        for asked, query in enumerate(read_queries(files, format, column_map(column)), 1):
            results: list[Result] = []
            try:
                if isinstance(query, Rejection):
                    raise NoKnownWords(f"{query.place}: {query.reason}")
                results = library.recommend(query, k, **options)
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


PANEL, COMMANDS = "Questions", (similar, recommend, stats)
