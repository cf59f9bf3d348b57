"""Commands that read a library and change nothing."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.answers.similar import Similar
from p2v_stream.answers.vectors import Kind, Named, concatenated
from p2v_stream.cli.options import Files, Json, Out, State
from p2v_stream.cli.terminal import plain, print_json, print_ranking, print_table
from p2v_stream.embedded import P2V
from p2v_stream.errors import P2VError
from p2v_stream.formats.lists import read_ids
from p2v_stream.formats.npz import write_npz
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder

log = logging.getLogger(__name__)


def similar(
    state: State,
    ids: Annotated[list[str] | None, typer.Argument(help="Papers' ids", metavar="ID")] = None,
    ids_from: Annotated[Path | None, typer.Option(help="A file with one id a line")] = None,
    word: Annotated[str | None, typer.Option(help="Rank the words near this one instead")] = None,
    k: Annotated[int, typer.Option("-k", min=1, help="How many results")] = 10,
    json: Json = False,
) -> None:
    """Rank the papers nearest to each of these."""
    if bool(word) == bool(ids or ids_from):
        raise P2VError("Name a paper's id, or give --ids-from FILE, or else --word WORD.")
    asked = [word] if word else [*(ids or []), *(read_ids(ids_from) if ids_from else [])]
    finder = Similar(StateFolder(state).load(Settings()).engine)
    rankings = [finder.to_word(word, k)] if word else finder.to_papers(asked, k)
    for name, results in zip(asked, rankings, strict=True):
        if json:
            print_json({"results": results})
            continue
        if len(asked) > 1:
            print(f"\nNear {plain(name)}:")
        print_ranking(results)


def infer(files: Files, state: State, out: Out) -> None:
    """Write vectors for papers that the library has not seen."""
    _write(out, P2V(state).infer(files))


def export(
    state: State,
    out: Out,
    kind: Annotated[
        Kind, typer.Option(help="Papers as published, as trained or retrofitted; or words")
    ] = "papers",
    concatenate: Annotated[
        Path | None, typer.Option(help="Another library, whose vectors are joined on")
    ] = None,
) -> None:
    """Write the library's vectors."""
    named = P2V(state).vectors(kind)
    if concatenate:
        joined = concatenated(named, P2V(concatenate).vectors(kind))
        if left_out := len(named.ids) - len(joined.ids):
            log.warning("Left out %d that %s does not have", left_out, concatenate)
        named = joined
    _write(out, named)


def stats(state: State, json: Json = False) -> None:
    """Count what the library holds."""
    facts = P2V(state).stats()
    if json:
        print_json(facts)
    else:
        print_table(["", ""], ((k, f"{v:,}" if type(v) is int else v) for k, v in facts.items()))


def _write(out: Path, named: Named) -> None:
    write_npz(out, *named)
    log.info("Wrote %d vectors to %s", len(named.ids), out)
