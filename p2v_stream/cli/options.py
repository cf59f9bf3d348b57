"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import SecretStr

from p2v_stream.formats.queries.id_files import read_ids
from p2v_stream.settings import Settings, load_settings

Command = Callable[..., None]

State = Annotated[Path, typer.Option(help="The library's folder", envvar="P2V_STATE")]
Count = Annotated[int, typer.Option("-k", min=1, help="How many results")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line")]
Unlike = Annotated[list[str] | None, typer.Option(help="A paper that was dismissed", metavar="ID")]
UnlikeFrom = Annotated[Path | None, typer.Option(help="A file of dismissed papers, one id a line")]
AcceptLoss = Annotated[
    bool, typer.Option("--accept-loss", help="Go on although some events are known to be lost")
]
Ray = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS", help="Train on this Ray cluster: HOST:PORT, auto, or local to start one"
    ),
]
Shards = Annotated[
    int | None, typer.Option(help="With --ray, how many shards (follows the workers' memory)")
]

KAFKA = ("kafka", "namespace")
METRICS = ("metrics_port", "metrics_host")


def ids_of(named: list[str] | None, file: Path | None) -> list[str]:
    return [*(named or []), *(read_ids(file) if file else [])]


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Replaces a command's `settings` parameter by --config and a flag for each of `names`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: Path | None, **arguments: Any) -> None:
            flags = {name: arguments.pop(name) for name in names}
            given = {name: value for name, value in flags.items() if value not in (None, [])}
            command(settings=load_settings(given, config), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        flags = [_flag("config", Path, "A TOML file of settings", envvar="P2V_CONFIG")]
        for name in names:
            field = Settings.model_fields[name]
            default = "adapts" if field.default is None else field.default
            kind = field.annotation
            if isinstance(default, SecretStr):  # the default is no secret
                kind, default = str, default.get_secret_value()
            elif isinstance(default, list):
                kind, default = list[str], "may be repeated"
            flags.append(_flag(name, kind, f"{field.description} ({default})"))
        run.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in [*own, *flags]}
        return run

    return decorate


def _flag(name: str, kind: Any, text: str, **options: Any) -> inspect.Parameter:
    option = typer.Option(help=text, rich_help_panel="Settings", **options)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
