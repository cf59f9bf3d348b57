"""Edge lists: on each line a citing id, a cited id, and perhaps a weight, which is ignored."""

import csv
import logging
import re
from collections.abc import Iterator
from functools import partial

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent, converted
from p2v_stream.formats.tables.cells import id_in
from p2v_stream.formats.tables.header import Header

SUFFIXES = (".edges", ".edgelist", ".cites")
LONGEST_LINE = 4096  # well past two ids at their limit
SHARE_OF_LINES = 0.75  # that must be links, for a file to be recognised

_WEIGHT = re.compile(r"[-+\d.eE]+")
_ATTRIBUTES = re.compile(r"\s\{.*\}$")  # as NetworkX writes them
_SPACED = re.compile(r'(?:"[^"]*"|[^\s"]*[^\s",;]) +[^\s,;]')
_COLUMN_NAME = re.compile(r"([A-Za-z_]+)[12]?")

log = logging.getLogger(__name__)


def _cells(line: str) -> list[str]:
    """Parted by tabs, or else by spaces, commas or semicolons. A comment has none."""
    if (line := _ATTRIBUTES.sub("", line[:LONGEST_LINE].strip())).startswith(("#", "%")):
        return []
    marks = "\t" if _SPACED.match(line) else "\t,;"
    between = next((mark for mark in marks if mark in line), " ")
    [cells] = csv.reader([line], delimiter=between, skipinitialspace=True)
    return list(filter(None, map(str.strip, cells)))


def _head_rows(source: InputFile) -> list[list[str]]:
    return list(filter(None, map(_cells, source.head.split("\n"))))


def _has_unknown_header(source: InputFile) -> bool:
    """As "id1,id2" is, above numbered ids that start in other ways."""
    first, *rest = [row[:2] for row in _head_rows(source)] or [[]]
    stems = tuple(name[1] for name in map(_COLUMN_NAME.fullmatch, first) if name)
    unlike = [re.search(r"\d", id) and not id.startswith(stems) for row in rest for id in row]
    return len(stems) == 2 and bool(unlike) and all(unlike)


def _is_link(cells: list[str]) -> bool:
    return len(cells) >= 2 and all(map(_WEIGHT.fullmatch, cells[2:]))


def _recognises(source: InputFile) -> bool:
    """Words that never come again on the first line are the header of some other table."""
    rows = _head_rows(source)
    links = [row for row in rows if _is_link(row) and not re.search(r"[\s\0]", row[0] + row[1])]
    if not rows or len(links) < SHARE_OF_LINES * len(rows):
        return False
    later = {cell for row in links[1:] for cell in row}
    first = links[0][:2]
    are_ids = any(cell in later for cell in first) or all(re.search(r"\d", c) for c in first)
    return are_ids or Header.of(first, {}).lists_links


def _read(source: InputFile) -> Iterator[RawEvent]:
    # The .cites files of Cora and CiteSeer put the cited paper first.
    backwards = source.suffix == ".cites"
    for number, cells in enumerate(filter(None, map(_cells, source.lines()))):
        if number == 0 and (header := Header.of(cells, {})).lists_links:
            backwards = header.places["citing"] > header.places["cited"]
        elif number == 0 and _has_unknown_header(source):
            log.info("%s is taken for a header.", source.place)
        else:
            yield from converted(source.place, partial(_convert, backwards=backwards), cells)


def _convert(cells: list[str], backwards: bool) -> Iterator[Fields]:
    if not _is_link(cells):
        raise InvalidEvent("a line of an edge list has two ids, and at most numbers after them")
    yield {"citing": id_in(cells[backwards]), "cited": id_in(cells[not backwards])}


FORMAT = FileFormat("edges", SUFFIXES, _recognises, _read, vagueness=3)
