"""CSV that a spreadsheet opens unchanged, and takes no cell of for a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from p2v_stream.formats.bibliography.entries import inverted, line, people
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.tables.cells import as_text_cell

# What a spreadsheet would change, by taking it for a number or a date.
_CHANGED = re.compile(
    r"0\d[\d.]*|\d*[.,]\d*0|\d{12,}|[\d.]+[eE][-+]?\d+|\d{1,4}(?: ?[-/:] ?\d{1,4})+"
)


def write(rows: Iterable[Fields]) -> Iterator[str]:
    yield "\ufeff"  # without which Excel does not take it for UTF-8
    names: list[str] = []
    for row in map(_columns, rows):
        if not names:
            names = list(row)
            yield _csv_line([as_text_cell(line(name), is_prose=False) for name in names])
        yield _csv_line([_cell(name, row.get(name)) for name in names])
    if not names:
        yield _csv_line(["id", "title"])


def _columns(row: Fields) -> Fields:
    first, _, last = line(row.get("pages")).partition("-")  # "1-9" would become a date
    lists = {f: list(map(inverted, people(row, f))) for f in ("authors", "editors") if f in row}
    columns = row | lists | {"first_page": first, "last_page": last}
    return {k: v for k, v in columns.items() if k not in ("pages", "authors_truncated")}


def _csv_line(cells: list[object] | list[str]) -> str:
    csv.writer(text := io.StringIO()).writerow(cells)
    return text.getvalue()


def _cell(column: str, value: object) -> object:
    if isinstance(value, int | float):
        return value
    if column != "published" and _CHANGED.fullmatch(text := line(value)):
        return f"'{text}"
    return as_text_cell(line(value), is_prose=column in ("title", "abstract", "venue"))
