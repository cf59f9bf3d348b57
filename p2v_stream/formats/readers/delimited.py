"""CSV and TSV, as spreadsheets save them."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from p2v_stream.events.schema import MAX_EVENT_BYTES
from p2v_stream.formats.files.input_file import DamagedFile, InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import NOT_UTF8, RawEvent, unreadable
from p2v_stream.formats.tables.header import ROWS_ABOVE_HEADER, Header
from p2v_stream.formats.tables.rows import Row, read_rows

SUFFIXES = (".csv", ".tsv", ".tab")
DELIMITERS = ",\t;|"


def _find_header(source: InputFile) -> tuple[Header, str, int]:
    """The row that names the most fields, its delimiter, and how many rows are above it."""
    candidates = [
        (Header.of(cells, source.columns), delimiter, above)
        for delimiter in DELIMITERS
        for above, (_, cells) in enumerate(
            islice(split_rows(source.head_lines, delimiter), ROWS_ABOVE_HEADER)
        )
        if isinstance(cells, list) and any(cells)
    ]
    return max(
        candidates,
        key=lambda found: (found[0].likeness, -found[2]),
        default=(Header.of([], {}), ",", 0),
    )


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's first line number and its cells, or the line itself if its quotes are wrong."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_EVENT_BYTES))
    numbered = enumerate(lines, 1)
    again: deque[tuple[int, str]] = deque()  # the lines that an open quote swallowed
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(numbered, None):
            taken.append(line)
            text = line[1].rstrip(" \n")  # the parser takes no space after a closing quote
            yield f"{text}\n"

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=True
            ):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            number, line = taken[0]
            # Many programs write TSV with no quoting, so there a quote can be plain text.
            yield number, line.rstrip("\n").split("\t") if delimiter == "\t" else line
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _read(source: InputFile) -> Iterator[RawEvent]:
    if source.is_binary:
        raise DamagedFile(f"{source.name} is {NOT_UTF8}")
    header, delimiter, above = _find_header(source)

    def rows() -> Iterator[Row | RawEvent]:
        for number, cells in islice(split_rows(source.lines(), delimiter), above + 1, None):
            place = f"{source.name}:{number}"
            if isinstance(cells, str):
                yield unreadable(place, "a quote is not closed at the end of its cell", cells)
                continue
            cells = header.aligned(cells)
            if any(map(str.strip, cells[len(header.names) :])):
                reason = f"it has more cells than the header; is a {delimiter!r} outside quotes?"
                yield unreadable(place, reason, delimiter.join(cells))
            elif [cell.strip(" \ufeff") for cell in cells] != header.names:
                yield place, header.pick(cells)

    return read_rows(source, header, rows())


def _recognises(source: InputFile) -> bool:
    """In prose, a line that says only "Abstract" is no header."""
    header, _, above = _find_header(source)
    return header.is_usable and (len(header.names) > 1 or not above or source.suffix in SUFFIXES)


FORMAT = FileFormat("csv", SUFFIXES, _recognises, _read, vagueness=2)
