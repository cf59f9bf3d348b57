"""Each paper's first vector, which no later citation has touched."""

from pathlib import Path

import numpy as np

from p2v_stream.library.arrays import Growing, Rows, Vectors
from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.library.files import Files, array_file, read_array
from p2v_stream.library.library import Library

STEPS_IN_A_DEVIATION = 32  # a byte then spans four deviations of a unit vector's coordinates


class Arrivals:
    def __init__(self, dimension: int) -> None:
        self.bytes = Growing(np.int8, dimension)
        # The latest day that the vector could know of. UNDATED where none is kept.
        self.known_until = Growing(np.int32)
        self.scale = STEPS_IN_A_DEVIATION * dimension**0.5

    def grow(self, n_rows: int) -> None:
        self.bytes.grow(n_rows)
        self.known_until.grow(n_rows)

    def keep(self, library: Library, rows: Rows, vectors: Vectors) -> None:
        """A paper that comes over a year late has been placed with hindsight, and keeps none."""
        days, citers = library.dates.days.values, library.graph.live.citers
        known_until = np.maximum(days[rows], library.dates.span()[1])
        cited_on = days[citers.items(rows)]
        cited_on[cited_on == UNDATED] = np.iinfo(np.int32).max  # such a citer may be from any day
        np.maximum.at(known_until, citers.owners(rows), cited_on)
        in_time = (days[rows] != UNDATED) & (known_until - days[rows] <= YEAR)
        self.known_until.values[rows] = np.where(in_time, known_until, UNDATED)
        self.bytes.values[rows] = np.clip(np.rint(vectors * self.scale), -127, 127)

    def snapshot(self) -> Files:
        return {
            "first-vectors.npy": array_file(self.bytes.values),
            "first-vectors-days.npy": array_file(self.known_until.values.copy()),
        }

    def restore(self, folder: Path, n_rows: int) -> None:
        self.bytes.assign(read_array(folder / "first-vectors.npy", n_rows))
        self.known_until.assign(read_array(folder / "first-vectors-days.npy", n_rows))
