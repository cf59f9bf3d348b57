"""Who is who."""

from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.answers.people.disambiguation import Person
from p2v_stream.cli.options import Json, State
from p2v_stream.cli.terminal import plain, print_json, print_records
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.formats.queries.id_files import read_list


def disambiguate(
    state: State,
    name: Annotated[str | None, typer.Argument(help="An author's name, in any spelling")] = None,
    names_from: Annotated[Path | None, typer.Option(help="A file with one name a line")] = None,
    known: Annotated[
        list[str] | None,
        typer.Option(help="A paper of one person, who is then listed first", metavar="ID"),
    ] = None,
    json: Json = False,
) -> None:
    """Split the papers that bear a name into people."""
    if not (name or names_from):
        raise P2VError("Give an author's name, or --names-from FILE.")
    names = [*([name] if name else []), *(read_list(names_from) if names_from else [])]
    if known and len(names) != 1:
        raise P2VError(f"--known goes with one name, and {len(names)} were given.")
    library = P2V(state)
    answers = [library.disambiguate(asked, known or ()) for asked in names]
    for asked, found in zip(names, answers, strict=True):
        if json:
            print_json({"name": asked, "people": found})
            continue
        if len(names) > 1:
            print(f"\n{plain(asked)}:")
        print_records([_row(person) for person in found])


def _row(person: Person) -> dict[str, object]:
    return {
        "papers": len(person["papers"]),
        "name": person["name"],
        "id": person["id"],
        "years": "–".join(map(str, dict.fromkeys(person["years"]))),
        "co-authors": person["coauthors"],
        "venues": person["venues"],
        "latest": person["papers"][-1],
    }


PANEL, COMMANDS = "Questions", (disambiguate,)
