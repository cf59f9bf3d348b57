"""JSON records, by row or by key. Training never reads them."""

from typing import Any

from pydantic_core import from_json, to_json

from p2v_stream.events.schema import Paper
from p2v_stream.storage._strings import IdMap, Strings
from p2v_stream.storage.store import Store

FIELDS = {"title", "abstract", "keywords", "authors", "authors_truncated", "published", "language"}
FIELDS |= {"type", "retracted", "venue", "volume", "issue", "pages", "number", "genre", "series"}
FIELDS |= {"editors", "edition", "publisher", "publisher_place", "isbn", "url", "citation_key"}
FIELDS |= {"other_versions"}


def fields_of(paper: Paper) -> dict[str, Any]:
    """What an event gives to a paper's record. `model_dump` takes several times as long."""
    fields = {k: v for k, v in paper.__dict__.items() if v is not None and k in FIELDS}
    for role in ("authors", "editors"):
        if role in fields:
            people = (one.__dict__.items() for one in fields[role])
            fields[role] = [{k: v for k, v in one if v is not None} for one in people]
    if paper.metadata:
        fields["metadata"] = paper.metadata
    return fields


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

    def add(self, rows: list[int], lines: list[bytes]) -> None:
        """Records that are JSON already."""
        self._lines.grow(max(rows) + 1)
        for row, line in zip(rows, lines, strict=True):
            self._lines[row] = line

    def check(self) -> None:
        self._lines.check()


class KeyedCatalogue:
    """JSON records by key. An empty record takes no room."""

    def __init__(self, store: Store, name: str) -> None:
        self._keys = IdMap(store, f"{name}.keys")
        self._records = Catalogue(store, f"{name}.records")

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def __getitem__(self, key: str) -> dict[str, Any]:
        return {} if (row := self._keys.find(key)) is None else self._records[row]

    def __setitem__(self, key: str, record: dict[str, Any]) -> None:
        if (row := self._keys.find(key)) is None:
            if not record:
                return
            row = self._keys.add(key)
            self._keys.take_reused()
        self._records[row] = record
        if not record:
            self._keys.release(row)

    def check(self) -> None:
        self._keys.check()
        self._records.check()
