"""Edge lists: on each line a citing id, a cited id, and perhaps a weight, which is ignored."""

import re
from collections.abc import Iterator
from functools import partial

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.format import Fields, FileFormat, Found, converted
from p2v_stream.formats.source import Source
from p2v_stream.formats.tables.cells import id_in
from p2v_stream.formats.tables.header import Header

SUFFIXES = (".edges", ".edgelist", ".cites")
SHARE_OF_LINES = 0.75  # that must be links, for a file to be recognised

_WEIGHT = re.compile(r"[-+\d.eE]+|\{.*\}")


def _cells(line: str) -> list[str]:
    """Parted by tabs, or else by spaces, commas or semicolons. A comment has none."""
    if (line := line.strip()).startswith(("#", "%")):
        return []
    if "\t" not in line and len(words := line.split(maxsplit=2)) > 1 and words[0][-1] not in ",;":
        return words
    between = next((mark for mark in "\t,;" if mark in line), " ")
    return list(filter(None, (cell.strip().strip('"') for cell in line.split(between))))


def _is_link(cells: list[str]) -> bool:
    return len(cells) >= 2 and all(map(_WEIGHT.fullmatch, cells[2:]))


def _recognises(source: Source) -> bool:
    """Words that never come again on the first line are the header of some other table."""
    rows = list(filter(None, map(_cells, source.head.split("\n"))))
    links = [row for row in rows if _is_link(row) and not re.search(r"[\s\0]", row[0] + row[1])]
    if not rows or len(links) < SHARE_OF_LINES * len(rows):
        return False
    later = {cell for row in links[1:] for cell in row}
    first = links[0][:2]
    are_ids = any(cell in later for cell in first) or all(re.search(r"\d", c) for c in first)
    return are_ids or Header.of(first, {}).lists_links


def _read(source: Source) -> Iterator[Found]:
    # The .cites files of Cora and CiteSeer put the cited paper first.
    backwards = source.suffix == ".cites"
    for number, cells in enumerate(filter(None, map(_cells, source.lines()))):
        if number == 0 and (header := Header.of(cells, {})).lists_links:
            backwards = header.places["citing"] > header.places["cited"]
        else:
            yield from converted(source.place, partial(_convert, backwards=backwards), cells)


def _convert(cells: list[str], backwards: bool) -> Iterator[Fields]:
    if not _is_link(cells):
        raise InvalidEvent("a line of an edge list has two ids, and at most numbers after them")
    yield {"citing": id_in(cells[backwards]), "cited": id_in(cells[not backwards])}


FORMAT = FileFormat("edges", SUFFIXES, _recognises, _read, vagueness=3)
