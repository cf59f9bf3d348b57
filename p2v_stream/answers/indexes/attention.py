"""How much each paper has been cited lately."""

import numpy as np

from p2v_stream.library.arrays import Growing, Rows, Weights, as_rows
from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.library.library import Library

HALF_LIFE = 1.5 * YEAR


class Attention:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.present = library.dates.span()[1]
        self._totals = Growing(np.float32)
        self.refresh(as_rows(np.arange(len(library.ids))))

    def refresh(self, rows: Rows) -> None:
        citers = self._library.graph.live.citers
        self._totals.grow(citers.n_rows)
        recency = self.recency(citers.items(rows))
        self._totals.values[rows] = np.bincount(citers.owners(rows), recency, len(rows))

    def recency(self, rows: Rows) -> Weights:
        """1 for a paper of the present, and a half for an undated one."""
        days = self._library.dates.days.values[rows]
        ages = np.where(days == UNDATED, HALF_LIFE, np.maximum(self.present - days, 0))
        weights: Weights = np.exp2(-ages / HALF_LIFE)
        return weights

    def of(self, rows: Rows) -> Weights:
        """Citations, each weighted by its recency."""
        return self._totals.values[rows]

    def features(self, rows: Rows) -> dict[str, Weights]:
        return {"attention": np.log1p(self.of(rows)), "recency": self.recency(rows)}
