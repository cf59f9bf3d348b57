"""How much each paper has been cited lately."""

import numpy as np

from p2v_stream.library.library import Library
from p2v_stream.library.recency import recency, recent_citations
from p2v_stream.storage.arrays import Growing, Rows, Weights, as_rows

QUICKER = 4  # a second half-life, this many times shorter, catches what has just taken off


class DecayedCitations:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.present = library.dates.span()[1]
        self._totals, self._latest = Growing(np.float32), Growing(np.float32)
        self.refresh(as_rows(np.arange(len(library.ids))))

    def refresh(self, rows: Rows) -> None:
        self._totals.grow(len(self._library.ids))
        self._totals.values[rows] = recent_citations(self._library, rows, self.present)
        citers = self._library.graph.live.citers
        newness = self.recency(citers.items(rows)) ** QUICKER
        self._latest.grow(len(self._library.ids))
        self._latest.values[rows] = np.bincount(citers.owners(rows), newness, len(rows))

    def recency(self, rows: Rows) -> Weights:
        return recency(self._library, rows, self.present)

    def of(self, rows: Rows) -> Weights:
        """Citations, each weighted by its recency."""
        return self._totals.values[rows]

    def features(self, rows: Rows) -> dict[str, Weights]:
        recent = self.recency(rows)
        return {
            "attention": np.log1p(self.of(rows)),
            "latest_attention": np.log1p(self._latest.values[rows]),
            "recency": recent,
            "newness": recent**QUICKER,
        }
