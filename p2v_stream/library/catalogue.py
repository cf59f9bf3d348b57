"""JSON records by row. Training never reads them."""

from typing import Any

from pydantic_core import from_json, to_json

from p2v_stream.storage._strings import Strings
from p2v_stream.storage.store import Store


class Catalogue:
    """A row that was never written has an empty record."""

    def __init__(self, store: Store, name: str) -> None:
        self._lines = Strings(store, name, is_text=True)

    def __getitem__(self, row: int) -> dict[str, Any]:
        line = self._lines.encoded(row) if row < len(self._lines) else b""
        record: dict[str, Any] = from_json(line) if line else {}
        return record

    def __setitem__(self, row: int, record: dict[str, Any]) -> None:
        self._lines.grow(row + 1)
        self._lines[row] = to_json(record) if record else b""

    def check(self) -> None:
        self._lines.check()
