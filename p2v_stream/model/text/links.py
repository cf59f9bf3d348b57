"""Links from each paper to the others whose terms are most like its own."""

import numpy as np

from p2v_stream.library.graph import Links
from p2v_stream.storage.arrays import Rows, Vectors, check_rows
from p2v_stream.storage.store import Store

N_NEAREST = 16


class TextLinks:
    """`links.references[row]` are the row's nearest, and `cosines[row]` how near, in 255ths."""

    def __init__(self, store: Store, n_rows: int = 0) -> None:
        self.links = Links.stored(store, "model.text-links")
        self.cosines = store.array("model.text-cosines", np.uint8, N_NEAREST)
        self.grow(n_rows)

    def grow(self, n_rows: int) -> None:
        self.links.grow(n_rows)
        self.cosines.grow(n_rows)

    def write(self, rows: Rows, nearest: Rows, cosines: Vectors, both_ways: bool = True) -> None:
        """Replaces these rows' own lists. A draft's links go one way, into the library."""
        own, listed_by = self.links.sides
        steps = np.zeros((len(rows), N_NEAREST), np.uint8)
        steps[:, : cosines.shape[1]] = np.rint(255 * cosines)
        self.cosines.values[rows] = steps
        counts = np.count_nonzero(steps, axis=1).tolist()
        for row, found, count in zip(rows.tolist(), nearest.tolist(), counts, strict=True):
            for other in own[row]:
                listed_by.remove(other, row)
            own[row] = found[:count]
            if both_ways:
                listed_by.append_to_each(found[:count], row)

    def detach(self, rows: Rows) -> None:
        """Removes every link of rows whose text is gone or has changed."""
        own, listed_by = self.links.sides
        for row in rows.tolist():
            for other in listed_by[row]:
                at, cosines = own[other].index(row), self.cosines.values[other]
                cosines[at:] = [*cosines[at + 1 :], 0]
            self.links.detach(row)
            self.cosines.values[row] = 0

    def check(self, n_rows: int) -> None:
        self.links.check(n_rows)
        check_rows(self.cosines.values, n_rows)
        if self.links.references.lengths().max(initial=0) > N_NEAREST:
            raise ValueError("a paper has too many text links")
