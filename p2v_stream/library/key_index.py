"""Numbers by 63-bit keys, in twelve bytes a pair."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from p2v_stream.library.files import Files, array_file, read_array, read_rows

SHORTEST_TAIL = 50_000
GONE = -1

_SIDES: tuple[Literal["left"], Literal["right"]] = ("left", "right")


class KeyIndex:
    """Sorted arrays, and a dict of the latest pairs that is merged into them now and then."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._keys, self._values = np.zeros(0, np.int64), np.zeros(0, np.int32)
        self._tail: dict[int, list[int]] = {}
        self._n_tail = 0

    def add(self, keys: Iterable[int], value: int) -> None:
        for key in keys:
            self._tail.setdefault(key, []).append(value)
            self._n_tail += 1
        if self._n_tail > max(SHORTEST_TAIL, len(self._keys) // 16):
            self._merge()

    def remove(self, keys: Iterable[int], value: int) -> None:
        keys = list(keys)
        for key in keys:
            if value in self._tail.get(key, ()):
                self._tail[key].remove(value)
        for span in self._spans(keys):
            self._values[span][self._values[span] == value] = GONE

    def find(self, keys: Iterable[int], most: int | None = None) -> set[int]:
        """A key with more than `most` values is passed over."""
        keys, found = list(keys), set()
        sorted_values = {int(self._keys[s.start]): self._values[s] for s in self._spans(keys)}
        for key in keys:
            values = self._tail.get(key, [])
            if (older := sorted_values.get(key)) is not None:
                values = values + older[older != GONE].tolist()
            if most is None or len(values) <= most:
                found.update(values)
        return found

    def _spans(self, keys: list[int]) -> list[slice]:
        if not len(self._keys):
            return []
        wanted = np.array(keys, np.int64)
        starts, stops = (self._keys.searchsorted(wanted, side).tolist() for side in _SIDES)
        return [slice(*span) for span in zip(starts, stops, strict=True) if span[0] < span[1]]

    def _merge(self) -> None:
        pairs = np.array([(k, v) for k, vs in self._tail.items() for v in vs], np.int64)
        keys, values = pairs.reshape(-1, 2)[np.argsort(pairs.reshape(-1, 2)[:, 0])].T
        kept = self._values != GONE
        places = self._keys[kept].searchsorted(keys)
        self._keys = np.insert(self._keys[kept], places, keys)
        self._values = np.insert(self._values[kept], places, values)
        self._tail, self._n_tail = {}, 0

    def snapshot(self) -> Files:
        self._merge()
        return {
            f"{self._name}.keys.npy": array_file(self._keys),
            f"{self._name}.values.npy": array_file(self._values.copy()),
        }

    def restore(self, folder: Path, n_values: int) -> None:
        self._values = np.array(read_rows(folder / f"{self._name}.values.npy", n_values))
        self._keys = np.asarray(read_array(folder / f"{self._name}.keys.npy", len(self._values)))
