"""The indexes that the writer keeps in the library's store, so that readers only map them."""

from collections.abc import Iterator

import numpy as np

from p2v_stream.indexes.citations import DecayedCitations
from p2v_stream.indexes.nearest import Nearest
from p2v_stream.library.changes import Changes
from p2v_stream.model.model import Model
from p2v_stream.model.workers import Workers
from p2v_stream.storage.store import Store


class StoredIndexes:
    """Opens the indexes as they were saved. One that is missing slows answers, but no more.

    Any number of threads may read them while none calls a method of this class.

    Parameters
    ----------
    model
        The library and its vectors.
    store
        Where the indexes are kept.

    Attributes
    ----------
    nearest
        Finds papers by cosine.
    citations
        Says how much papers have been cited lately.
    """

    def __init__(self, model: Model, store: Store) -> None:
        self._links = model.library.graph.live
        self.nearest = Nearest(model, store)
        self.citations = DecayedCitations(model.library, store)

    @classmethod
    def in_memory(cls, model: Model) -> "StoredIndexes":
        """Builds the indexes of a model that has none stored."""
        indexes = cls(model, Store())
        for _ in indexes.rebuild():
            pass
        return indexes

    def note(self, changes: Changes) -> None:
        """Remembers the rows that a batch changed, for `catch_up`."""
        papers = changes.arrived, changes.corrected, changes.rewritten, changes.removed
        rows = np.concatenate([*papers, changes.rows, changes.reused_rows])
        self.nearest.note(rows)
        # A citation's weight follows its citer's date, which may come after the link.
        self.citations.note(np.concatenate([rows, self._links.references.items(changes.arrived)]))

    def catch_up(self) -> None:
        """Brings the noted rows in. It must come before a save, and before the next question."""
        self.nearest.catch_up()
        self.citations.catch_up()

    def rebuild(self, workers: Workers | None = None) -> Iterator[None]:
        """Builds again whichever index is missing or stale, and yields after each short step.

        Between steps the model may change, and the indexes may be caught up, saved and read. A
        rebuild that is given up does no harm, but only one may be under way. With `workers`,
        which do most of it, the model must not change.
        """
        yield from self.citations.rebuild()
        yield from self.nearest.rebuild(workers)
