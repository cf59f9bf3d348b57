"""Names that belong to a numbered owner, such as a paper's aliases."""

from collections.abc import Iterator, Sequence

import numpy as np

from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import check_rows
from p2v_stream.storage.store import Store


class NameGroups:
    def __init__(self, store: Store, name: str) -> None:
        self._names = IdMap(store, f"{name}.names")
        self._owners = store.array(f"{name}.owners", np.int32)  # by name
        self._members = Ragged(store, f"{name}.members")  # by owner

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        """Names may come and go meanwhile."""
        return filter(None, self._names)

    def owner(self, name: str) -> int | None:
        return None if (at := self._names.find(name)) is None else self._owners.values.item(at)

    def count(self, owner: int) -> int:
        return self._members.length(owner) if owner < self._members.n_rows else 0

    def of(self, owner: int) -> tuple[str, ...]:
        return tuple(self._names[at] for at in self._members[owner]) if self.count(owner) else ()

    def add(self, names: Sequence[str], owner: int | None = None) -> None:
        """With no `owner`, they make a group of their own."""
        if entries := list(map(self._names.add, names)):
            owner = entries[0] if owner is None else owner
            self._names.take_reused()
            self._owners.grow(len(self._names))
            self._owners.values[entries] = owner
            self._members.grow(owner + 1)
            self._members.extend(owner, entries)

    def remove(self, name: str) -> None:
        if (at := self._names.find(name)) is not None:
            self._members.remove(self._owners.values.item(at), at)
            self._names.release(at)

    def pop(self, owner: int) -> tuple[str, ...]:
        if names := self.of(owner):
            for at in self._members[owner]:
                self._names.release(at)
            self._members[owner] = []
        return names

    def check(self, n_owners: int | None = None) -> None:
        self._names.check()
        self._members.check(self._members.n_rows, len(self._names))
        check_rows(self._owners.values, len(self._names), n_owners or self._members.n_rows)
