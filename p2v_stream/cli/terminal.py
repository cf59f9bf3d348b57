"""Progress bars, logs and tables."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import rich.progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from p2v_stream.answers.feed.judged import warn_of_skipped
from p2v_stream.answers.listing import Listing
from p2v_stream.library.suggestions import marked_title
from p2v_stream.model.feeding import Progress

_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")

log = logging.getLogger(__name__)


def plain(value: object) -> str:
    """A title must not be able to steer the terminal."""
    return _CONTROLS.sub(" ", str(value))


class LogHandler(logging.Handler):
    """Looks up standard error for each line, as a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(plain(self.format(record)), file=sys.stderr, flush=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    console = Console(stderr=True)
    bars = rich.progress.Progress(
        "{task.description}",
        rich.progress.BarColumn(),
        "{task.completed:,}",
        rich.progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    tasks: dict[str, rich.progress.TaskID] = {}

    def show(stage: str, done: int, total: int | None) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)

    if bars.disable:
        yield lambda *_: None
    else:
        with bars:
            yield show


def print_json(value: Mapping[str, Any]) -> None:
    print(json.dumps(value))


def print_table(headings: list[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # one line a row, for grep
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n", flush=True)


def print_records(records: Sequence[Mapping[str, Any]]) -> None:
    """A table with a column for each key that has a value somewhere."""
    records = [{**r, "title": marked_title(r)} if r.get("retracted") else r for r in records]
    keys = [key for key in (records[0] if records else ()) if key not in ("metadata", "retracted")]
    keys = [key for key in keys if any(_cell(record[key]) for record in records)]
    print_table(keys, ([_cell(record[key]) for key in keys] for record in records))


def print_answer(
    results: Sequence[Mapping[str, Any]], json: bool, heading: str = "", offset: int = 0
) -> None:
    """Hints about the query, and the way to the next page, go to the log."""
    page = results if isinstance(results, Listing) else Listing(results, len(results))
    warn_of_skipped(page.skipped)
    if json:
        return print_json({"results": page, **vars(page)})
    if heading:
        print(f"\n{plain(heading)}:")
    if page.corrected:
        log.info("These are the results for: %s", page.corrected)
    if page.partial:
        log.info("No paper holds all of these words. These come nearest.")
    if page.nothing_close:
        return print("Nothing in the library is close to this.")
    if not page:
        return print(f"The list ends at {page.total:,}." if page.total else "Nothing was found.")
    number = int if all(float(one["score"]).is_integer() for one in page) else float  # counts
    print_records([{"score": 0, **one} | {"score": number(one["score"])} for one in page])
    if (end := offset + len(page)) < page.total:
        log.info("%d to %d of %d. For more, add --offset %d", offset + 1, end, page.total, end)
    return None


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return "" if value is None else str(value)
