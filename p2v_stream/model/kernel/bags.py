"""What the softmax kernel trains: a text is a bag of words, and a paper a bag of its one row."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from p2v_stream.model.tables import KernelTable
from p2v_stream.storage.arrays import Rows, Vectors


@dataclass(frozen=True)
class Bags:
    """Bag i is the weighted sum of `rows[starts[i]:starts[i + 1]]`, as a direction from `centre`.

    A sum that is not longer than `shortest` is not stretched, and learns as a unit one does.
    """

    table: KernelTable
    starts: Rows
    rows: Rows
    weights: Vectors
    rates: Vectors  # of learning, for each of `rows`
    shortest: float
    centre: Vectors = field(default_factory=lambda: np.zeros(0, np.float32))  # or the origin

    def __len__(self) -> int:
        return len(self.starts) - 1


class Targets(NamedTuple):
    """Pairs of a query and a key that it should pick. Each query's shares add up to 1."""

    queries: Rows
    keys: Rows
    shares: Vectors
