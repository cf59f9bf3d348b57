"""Embase's CSV with a row for each field, and a cell for each of a field's values."""

import re
from collections.abc import Iterator
from functools import lru_cache

from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.readers.delimited import split_rows
from p2v_stream.formats.syntax.blocks import read_blocks
from p2v_stream.formats.tables.header import Header
from p2v_stream.formats.tables.rows import event_of

_START = re.compile(r'^"?TITLE"?([,;\t])', re.MULTILINE)
_SECOND_FIELD = re.compile(r'^"?(?:AUTHOR NAMES|SOURCE|PUBLICATION YEAR)"?[,;\t]', re.MULTILINE)


@lru_cache(maxsize=256)
def _header(names: tuple[str, ...]) -> Header:
    return Header.of(names, {})


def _convert(text: str) -> Iterator[Fields]:
    [delimiter] = _START.findall(text)
    rows = [cells for _, cells in split_rows(text.splitlines(), delimiter) if any(cells)]
    values = {row[0]: "; ".join(filter(None, row[1:])) for row in rows if isinstance(row, list)}
    header = _header((*values, "PUI"))
    yield event_of(header, header.pick([*values.values()]), None)


def _recognises(source: InputFile) -> bool:
    return bool(_START.search(source.head) and _SECOND_FIELD.search(source.head))


def _read(source: InputFile) -> Iterator[RawEvent]:
    return read_blocks(source, _START.match, _convert)


FORMAT = FileFormat("embase", (".csv",), _recognises, _read)
