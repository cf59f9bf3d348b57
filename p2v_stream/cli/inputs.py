"""The arguments of commands that read files of papers."""

from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.errors import P2VError

_FILES = typer.Argument(
    help="Events, exports of databases and reference managers, tables or edge lists: "
    "files, plain or compressed, folders, or - for standard input",
    metavar="FILE",
)
InputPaths = Annotated[list[Path], _FILES]
OptionalInputPaths = Annotated[list[Path] | None, _FILES]
Format = Annotated[str | None, typer.Option(help="The files' format, if it is not recognised")]
Columns = Annotated[
    list[str] | None, typer.Option(help="A table's column for a field", metavar="FIELD=COLUMN")
]
IdPrefix = Annotated[
    str, typer.Option(help="Goes before the files' own ids, such as a table's numbers")
]


def column_map(columns: list[str] | None) -> dict[str, str]:
    mapped: dict[str, str] = {}
    for given in columns or []:
        field, equals, column = given.partition("=")
        if not equals:
            raise P2VError(f"--column takes FIELD=COLUMN, as in title=Name, not {given!r}.")
        is_further = field == "metadata" and field in mapped
        mapped[field] = f"{mapped[field]},{column}" if is_further else column
    return mapped
