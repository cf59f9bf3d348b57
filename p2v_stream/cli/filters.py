"""The flags that keep a question within some papers."""

from typing import Annotated, TypedDict

import typer

from p2v_stream.answers.filters import where_of

Since = Annotated[int | None, typer.Option(help="The first year to keep")]
Until = Annotated[int | None, typer.Option(help="The last year to keep")]
Where = Annotated[
    list[str] | None,
    typer.Option(help="Keep papers with this venue, author or metadata", metavar="FIELD=VALUE"),
]


class FilterArguments(TypedDict):
    where: dict[str, list[str]]
    since: int | None
    until: int | None


def filtered(where: list[str] | None, since: int | None, until: int | None) -> FilterArguments:
    """As the methods of `P2V` take them."""
    return FilterArguments(where=where_of(where), since=since, until=until)
