"""Forecasts of citations."""

import logging
from pathlib import Path
from typing import Annotated, Unpack

import typer

from p2v_stream.answers.filters import Filters
from p2v_stream.cli.filters import filtered
from p2v_stream.cli.inputs import Columns, Format, column_map
from p2v_stream.cli.options import Json, State
from p2v_stream.cli.terminal import print_json, print_records
from p2v_stream.embedded.api import P2V
from p2v_stream.errors import P2VError
from p2v_stream.forecast.influence import forecast_note

log = logging.getLogger(__name__)


@filtered
def influence(
    state: State,
    ids: Annotated[
        list[str] | None, typer.Argument(help="Papers' ids, or none for all", metavar="ID")
    ] = None,
    k: Annotated[int | None, typer.Option("-k", min=1, help="Only the highest N")] = None,
    backtest: Annotated[
        bool, typer.Option("--backtest", help="Score the forecasts of a year ago instead")
    ] = False,
    drafts: Annotated[
        list[Path] | None,
        typer.Option(help="Papers outside the library, as if published today", metavar="FILE"),
    ] = None,
    format: Format = None,
    column: Columns = None,
    json: Json = False,
    **filters: Unpack[Filters],
) -> None:
    """Forecast citations in the next 12 months, each with an interval."""
    if backtest and (ids or k or filters):
        raise P2VError("--backtest scores the whole library, and takes no id, -k or filter.")
    if drafts and (ids or backtest):
        raise P2VError(
            "--drafts forecasts the papers of a file, and takes no id and no --backtest."
        )
    if (format or column) and not drafts:
        raise P2VError("--format and --column describe the file of --drafts.")
    library = P2V(state)
    if backtest:
        records = library.backtest()
    else:
        forecasts = library.influence(
            ids or None,
            drafts=drafts or None,
            format=format,
            columns=column_map(column),
            **filters,
        )
        records = list(map(dict, forecasts))
        if k:
            records = sorted(records, key=lambda record: -record["predicted"])[:k]
    if json:
        for record in records:
            print_json(record)
    else:
        print_records(records)
        if records and not backtest:
            log.info("%s", forecast_note(records[0]["after"]))


PANEL, COMMANDS = "Questions", (influence,)
