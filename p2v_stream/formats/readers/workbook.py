"""Excel workbooks. Each visible sheet that lists papers or citations is read."""

import datetime
import logging
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from p2v_stream.formats.files.input_file import DamagedFile, InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import RawEvent
from p2v_stream.formats.tables.header import ROWS_ABOVE_HEADER, Header
from p2v_stream.formats.tables.rows import Row, read_rows

SUFFIXES = (".xlsx", ".xlsm")

log = logging.getLogger(__name__)


def _read(source: InputFile) -> Iterator[RawEvent]:
    from openpyxl import load_workbook

    with source.seekable() as file:
        try:
            with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
                book = load_workbook(file, read_only=True, data_only=True)
        except Exception:  # each part of a workbook has exceptions of its own
            cause = "it is a damaged workbook or a zip archive; save it as CSV, or unpack it"
            raise DamagedFile(f"No events were found in {source.name}: {cause}") from None
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        tables = [(sheet.title, *_table(source, sheet)) for sheet in visible]
        # Beside a table of papers, a sheet with only a column of ids is some other list.
        best = [t for t in tables if t[1].is_usable and not t[1].missing and len(t[1].places) > 1]
        chosen = best or [t for t in tables if t[1].is_usable][:1] or tables[:1]
        for table in tables:
            if table in chosen:
                yield from read_rows(source, *table[1:])
            elif table[1].names:
                log.warning("Skipped the sheet %s of %s: it lists no papers", table[0], source.name)


def _table(source: InputFile, sheet: Any) -> tuple[Header, Iterator[Row | RawEvent]]:
    rows = _rows(source, sheet)
    head = list(islice(rows, ROWS_ABOVE_HEADER))
    headers = [Header.of([str(cell or "") for cell in cells], source.columns) for cells in head]
    at = max(range(len(head)), key=lambda row: headers[row].likeness, default=0)
    header = headers[at] if head else Header.of([], {})
    return header, (
        (f"{source.name}: {sheet.title}, row {number}", header.pick(header.aligned(cells)))
        for number, cells in enumerate(chain(head[at + 1 :], rows), at + 2)
        if [str(cell or "").strip() for cell in cells] != header.names
    )


def _rows(source: InputFile, sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # which some programs state wrongly
    try:
        yield from ([_value(cell) for cell in row] for row in sheet.iter_rows())
    except Exception as error:  # as above
        raise DamagedFile(f"{source.name} is not a whole workbook: {error}") from None


def _value(cell: Any) -> object:
    """A date is as precise as the sheet shows it."""
    from openpyxl.utils.escape import unescape

    if isinstance(cell.value, datetime.date):
        shown = cell.number_format.lower()
        return cell.value.isoformat()[: 10 if "d" in shown else 7 if "m" in shown else 4]
    return unescape(cell.value) if isinstance(cell.value, str) else cell.value


def _recognises(source: InputFile) -> bool:
    return source.magic == b"PK\3\4" and source.suffix in (*SUFFIXES, "", ".xls")


FORMAT = FileFormat("xlsx", SUFFIXES, _recognises, _read, vagueness=-1)
