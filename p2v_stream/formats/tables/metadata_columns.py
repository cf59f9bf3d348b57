"""Papers' metadata as the columns of an exported table."""

from collections.abc import Collection
from typing import Any

import numpy as np

from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.tables.header import METADATA_PREFIX, is_usual_name
from p2v_stream.library.library import Library


class MetadataColumns:
    """One for each field. A name that could be taken for another's or a formula gets a prefix."""

    def __init__(
        self, library: Library, taken: Collection[str], all_prefixed: bool = False
    ) -> None:
        fields = library.facets.fields()
        self._fields = {
            METADATA_PREFIX + name if all_prefixed else _column_for(name, taken): name
            for name in fields
        }
        self.types = {column: _common(fields[name]) for column, name in self._fields.items()}

    def of(self, record: Fields) -> Fields:
        held = record.get("metadata", {})
        return {
            column: _cast(held[name], self.types[column]) if name in held else None
            for column, name in self._fields.items()
        }


def _column_for(name: str, taken: Collection[str]) -> str:
    is_plain = name[0].isalnum() and name.lower() not in taken and not is_usual_name(name)
    return name if is_plain and not name.startswith(METADATA_PREFIX) else METADATA_PREFIX + name


def _common(types: set[type]) -> type:
    """One that can hold them all."""
    if types in ({float}, {int, float}):
        return np.float64
    return next(iter(types)) if len(types) == 1 else list if list in types else str


def _cast(value: Any, kind: type) -> Any:
    if kind is np.float64:
        return float(value)
    if type(value) is kind:
        return value
    text = str(value).lower() if type(value) is bool else str(value)
    return [text] if kind is list else text
