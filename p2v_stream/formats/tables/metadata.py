"""A row's cells as its paper's metadata."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from p2v_stream.events.metadata import Metadata
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.tables.cells import items_in, value_in

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d*[1-9]|\.0)?", re.ASCII)  # no zero would be lost


def metadata_in(cells: Fields, has_types: bool) -> Metadata:
    """A spreadsheet's row and the same row saved as text give the same values.

    >>> metadata_in({"copies": "3", "open": "TRUE", "shelf": "007", "note": ""}, has_types=False)
    {'copies': 3, 'open': True, 'shelf': '007'}
    """
    values = ((name, _value(cell, has_types)) for name, cell in _spread(cells))
    return {name: value for name, value in values if value is not None}


def _spread(cells: Fields) -> Iterator[tuple[str, Any]]:
    """A column called metadata may hold the whole object."""
    for name, cell in cells.items():
        if name.lower() == "metadata" and isinstance(cell, str):
            with suppress(ValueError, RecursionError):
                cell = json.loads(cell)
        is_whole = name.lower() == "metadata" and isinstance(cell, dict)
        yield from cell.items() if is_whole else [(name, cell)]


def _value(cell: Any, has_types: bool) -> Any:
    if isinstance(cell, dict) or (has_types and isinstance(cell, bool | int | float | list)):
        return cell
    if (items := items_in(cell)) is not None:
        return [item for item in items if item is not None] or None
    text = value_in(cell).removesuffix(" 00:00:00")  # as a spreadsheet holds a day
    if not has_types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if not has_types and _NUMBER.fullmatch(text):
        return json.loads(text.removesuffix(".0"))
    return text or None
