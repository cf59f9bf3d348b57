"""Links from each paper to the others whose terms are most like its own."""

from pathlib import Path

import numpy as np

from p2v_stream.library.files import Files, array_file, ragged_files, read_array, read_ragged
from p2v_stream.library.graph import Links
from p2v_stream.library.library import Library
from p2v_stream.model.text._index import TermIndex
from p2v_stream.model.text.terms import Terms
from p2v_stream.storage.arrays import Growing, Rows, Vectors, in_blocks

N_NEAREST = 16
ROWS_INDEXED_TOGETHER = 1 << 13


class TextLinks:
    """`links.references[row]` are the row's nearest, and `cosines[row]` how near, in 255ths."""

    def __init__(self, n_rows: int = 0) -> None:
        self.links, self.cosines = Links(), Growing(np.uint8, N_NEAREST)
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

    def snapshot(self) -> Files:
        return (
            ragged_files("text-links", self.links.references)
            | ragged_files("text-backlinks", self.links.citers)
            | {"text-cosines.npy": array_file(self.cosines.values.copy())}
        )

    def restore(self, folder: Path, n_rows: int) -> None:
        self.grow(n_rows)
        if (path := folder / "text-cosines.npy").exists():  # format 1 had no text links
            self.cosines.assign(read_array(path, n_rows))
            sides = (
                read_ragged(folder, n, n_rows, n_rows) for n in ("text-links", "text-backlinks")
            )
            self.links = Links(*sides)
            if self.links.references.lengths().max(initial=0) > N_NEAREST:
                raise ValueError("a paper has too many text links")


def index_of(library: Library) -> TermIndex:
    index = TermIndex()
    index.grow(len(library.ids))
    for rows in in_blocks(len(library.ids), ROWS_INDEXED_TOGETHER):
        index.write(rows, Terms.of_rows(library, rows))
    return index
