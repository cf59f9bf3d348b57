"""For each written reference, those that cite its work in a shorter or a longer form."""

from collections.abc import Callable

from p2v_stream.events.matching.shortened import pairs_among
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.key_index import KeyIndex
from p2v_stream.storage.store import Store

LARGEST_GROUP = 40  # beyond that the author's name is too common to tell anything


class Variants:
    """The pairs of a group depend only on which entries it has."""

    def __init__(self, store: Store, text: Callable[[int], str]) -> None:
        self.of = Ragged(store, "written.variants")  # by entry
        self._groups, self._text = KeyIndex(store, "written.groups"), text
        self._changed: set[int] = set()

    def add(self, entry: int, group: int) -> None:
        self.of.grow(entry + 1)
        if group:
            self._groups.add([group], entry)
            self._note(group)

    def remove(self, entry: int, group: int) -> None:
        self._groups.remove([group], entry)
        for other in self.of[entry]:
            self.of.remove(other, entry)
        self.of[entry] = []
        self._note(group)

    def settle(self) -> set[int]:
        """Returns the entries whose variants have changed."""
        changed = set()
        for group in self._changed:
            found: dict[int, set[int]] = {entry: set() for entry in self._groups.find([group])}
            if 1 < len(found) <= LARGEST_GROUP:
                for one, other in pairs_among({entry: self._text(entry) for entry in found}):
                    found[one].add(other)
                    found[other].add(one)
            for entry, others in found.items():
                if self.of[entry] != sorted(others):
                    self.of[entry] = sorted(others)
                    changed.add(entry)
        self._changed = set()
        return changed

    def check(self, n_entries: int) -> None:
        self.of.check(self.of.n_rows, n_entries)
        self._groups.check(self.of.n_rows)

    def _note(self, group: int) -> None:
        if self._groups.count(group) <= LARGEST_GROUP + 1:
            self._changed.add(group)
