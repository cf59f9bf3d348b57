"""The library's index of terms, which is kept from batch to batch but not through a bulk load."""

from threading import Lock

from p2v_stream.library.library import Library
from p2v_stream.model.text._index import TermIndex
from p2v_stream.model.text.terms import Terms
from p2v_stream.storage.arrays import in_blocks

NAME = "model.term-index"
ROWS_INDEXED_TOGETHER = 1 << 13


class LazyTermIndex:
    """It is opened, or built, when first needed, since most questions do without it."""

    def __init__(self, library: Library) -> None:
        self._library, self._store, self._opening = library, library.store, Lock()
        self._index: TermIndex | None = None
        saved = self._store.facts("model.terms", lambda: {"is_built": self.is_built})
        self.is_built: bool = saved.get("is_built", False)

    def get(self) -> TermIndex:
        n_rows = len(self._library.ids)
        with self._opening:
            index = self._index = self._index or TermIndex(self._store, NAME)
            index.grow(n_rows)
            for rows in () if self.is_built else in_blocks(n_rows, ROWS_INDEXED_TOGETHER):
                index.write(rows, Terms.of_rows(self._library, rows))
                self._store.spill()
            self.is_built = True
        return index

    def drop(self) -> None:
        if self.is_built:
            self._store.drop(NAME)
            self._index, self.is_built = None, False
