"""The papers that have each venue, and each value of their metadata."""

from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import numpy as np

from p2v_stream.events.metadata import folded
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import Rows, check_rows
from p2v_stream.storage.key_index import KeyIndex
from p2v_stream.storage.store import Store

TYPES = (str, bool, int, float, list)
# A value has a list for each block of rows, so that taking a paper out of one is always quick.
BLOCK_BITS = 16

# A record's hashes of a field with a value, and its metadata's names with their places in `TYPES`.
FacetValues = tuple[list[int], list[tuple[str, int]]]


def values_of(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each field with each of its values, both folded."""
    for name, held in [("venue", record.get("venue", "")), *record.get("metadata", {}).items()]:
        for value in held if type(held) is list else [held]:
            if text := folded(value):
                yield folded(name), text


def facet_values(record: dict[str, Any]) -> FacetValues:
    if "metadata" not in record:
        return _venue_alone(record.get("venue", ""))
    hashes = sorted({_hash(*value) for value in values_of(record)})
    return hashes, [(name, TYPES.index(type(value))) for name, value in record["metadata"].items()]


@lru_cache(maxsize=1 << 12)
def _venue_alone(venue: str) -> FacetValues:
    return facet_values({"venue": venue, "metadata": {}})


class Facets:
    def __init__(self, store: Store) -> None:
        self._rows = KeyIndex(store, "facets")
        self._names = IdMap(store, "facet-names", is_text=True)
        self._counts = store.array("facet-counts", np.int32, len(TYPES))  # papers, by name and type

    def write(self, row: int, before: dict[str, Any], after: dict[str, Any]) -> None:
        if any(before.get(field) != after.get(field) for field in ("venue", "metadata")):
            (old, old_types), (new, new_types) = facet_values(before), facet_values(after)
            self._rows.remove(_keys(sorted({*old} - {*new}), row), row)
            self.add([row], [(sorted({*new} - {*old}), new_types)])
            self._count(old_types, -1)

    def add(self, rows: list[int], values: list[FacetValues]) -> None:
        for row, (hashes, types) in zip(rows, values, strict=True):
            if hashes:
                self._rows.add(_keys(hashes, row), row)
            if types:
                self._count(types, +1)

    def holders(self, field: str, value: str, n_rows: int) -> Rows:
        """Of a folded field and value."""
        starts = range(0, n_rows, 1 << BLOCK_BITS)
        return self._rows.items(_hash(field, value) ^ (start >> BLOCK_BITS) for start in starts)

    def fields(self) -> dict[str, set[type]]:
        """The names in any paper's metadata, in order, each with the types of its values."""
        return {
            name: {kind for kind, count in zip(TYPES, counts, strict=True) if count}
            for name, counts in sorted(zip(self._names, self._counts.values.tolist(), strict=True))
            if name
        }

    def check(self, n_rows: int) -> None:
        self._rows.check(n_rows)
        self._names.check()
        check_rows(self._counts.values, len(self._names))

    def _count(self, types: list[tuple[str, int]], step: int) -> None:
        for name, kind in types:
            if (at := self._names.find(name)) is None:
                at = self._names.add(name)
                self._names.take_reused()
                self._counts.grow(len(self._names))
            self._counts.values[at, kind] += step
            if step < 0 and not self._counts.values[at].any():
                self._names.release(at)


def _keys(hashes: list[int], row: int) -> list[int]:
    return [one ^ (row >> BLOCK_BITS) for one in hashes]


@lru_cache(maxsize=1 << 12)
def _hash(field: str, value: str) -> int:
    digest = blake2b(f"{field}\0{value}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
