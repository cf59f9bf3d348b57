"""The flags that keep a question within some papers, and choose a page of its answer."""

import functools
import inspect
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from p2v_stream.answers.filters import TYPED
from p2v_stream.cli.options import Command
from p2v_stream.formats.queries.id_files import read_ids

Offset = Annotated[int, typer.Option(min=0, help="How many results to skip")]


def filtered(command: Command) -> Command:
    """Gives a command a flag for each key of its `**options`. It gets those that were given."""
    *own, options = inspect.signature(command).parameters.values()
    keys = get_args(options.annotation)[0].__annotations__
    flags = [
        _filter(name, list[str] if typed.repeats else str, typed.help, typed.form)
        for name, typed in TYPED.items()
    ]
    flags.append(_filter("exclude_from", Path, "Leave out the ids in this file", "FILE"))
    if "sort" in keys:
        orders = keys["sort"]
        sort: Any = Annotated[orders, typer.Option(help="The order")]
        flags += [_flag("sort", sort, "relevance"), _flag("offset", Offset, 0)]

    @functools.wraps(command)
    def run(*, exclude_from: Path | None = None, **arguments: Any) -> None:
        if exclude_from:
            arguments["exclude"] = [*(arguments["exclude"] or []), *read_ids(exclude_from)]
        unset = {flag.name for flag in flags if arguments.get(flag.name) in (flag.default, [])}
        command(**{name: value for name, value in arguments.items() if name not in unset})

    run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in [*own, *flags]}
    return run


def _filter(name: str, kind: Any, text: str, form: str) -> inspect.Parameter:
    option = typer.Option(help=text, metavar=form, rich_help_panel="Filters")
    return _flag(name, Annotated[kind | None, option], None)


def _flag(name: str, hint: Any, default: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)
