"""How much each paper has been cited lately."""

import numpy as np

from p2v_stream.library.arrays import Growing, Rows, Weights, as_rows
from p2v_stream.library.library import Library
from p2v_stream.library.recency import recency, recent_citations


class Attention:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.present = library.dates.span()[1]
        self._totals = Growing(np.float32)
        self.refresh(as_rows(np.arange(len(library.ids))))

    def refresh(self, rows: Rows) -> None:
        self._totals.grow(len(self._library.ids))
        self._totals.values[rows] = recent_citations(self._library, rows, self.present)

    def recency(self, rows: Rows) -> Weights:
        return recency(self._library, rows, self.present)

    def of(self, rows: Rows) -> Weights:
        """Citations, each weighted by its recency."""
        return self._totals.values[rows]

    def features(self, rows: Rows) -> dict[str, Weights]:
        return {"attention": np.log1p(self.of(rows)), "recency": self.recency(rows)}
