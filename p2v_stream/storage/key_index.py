"""Lists of numbers, by whole-number keys."""

from collections.abc import Iterable

from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.storage.store import Store


class KeyIndex:
    """A key may list a value more than once. It is forgotten with its last value."""

    def __init__(self, store: Store, name: str) -> None:
        self._keys = IdMap(store, f"{name}.keys", is_text=True)  # they are hashes of words
        self._values = Ragged(store, f"{name}.values")

    def add(self, keys: Iterable[int], value: int) -> int:
        """Returns the most values that one of these keys now has."""
        rows = self._keys.claim(keys)
        self._values.grow(len(self._keys))
        return self._values.append_to_each(rows, value)

    def remove(self, keys: Iterable[int], value: int) -> None:
        for row in map(self._keys.find, keys):
            if row is not None and self._values.remove(row, value) and not self._values.length(row):
                self._keys.release(row)

    def count(self, key: int) -> int:
        return 0 if (row := self._keys.find(key)) is None else self._values.length(row)

    def pop(self, key: int) -> list[int]:
        if (row := self._keys.find(key)) is None:
            return []
        values, self._values[row] = self._values[row], []
        self._keys.release(row)
        return values

    def find(self, keys: Iterable[int], most: int | None = None) -> set[int]:
        """A key with more than `most` values is passed over."""
        found: set[int] = set()
        for row in map(self._keys.find, keys):
            if row is not None and (most is None or self._values.length(row) <= most):
                found.update(self._values[row])
        return found

    def items(self, keys: Iterable[int]) -> Rows:
        """The values of all these keys, with any repeats."""
        rows = [row for row in map(self._keys.find, keys) if row is not None]
        return self._values.items(as_rows(rows))

    def check(self, n_targets: int, lowest: int = 0) -> None:
        self._keys.check()
        self._values.check(len(self._keys), n_targets, lowest)
