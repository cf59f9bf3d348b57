"""Exact search by cosine, for a library whose published vectors fit in memory."""

import numpy as np

from p2v_stream.library.ids import Status
from p2v_stream.model.k_means import ROWS_PER_STEP
from p2v_stream.model.model import Model
from p2v_stream.model.published import CHANGED
from p2v_stream.storage.arrays import Growing, Mask, Rows, Vectors, as_rows, best, in_blocks


def searchable(model: Model, rows: Rows) -> Rows:
    """Those of the rows that may be suggested, and are not blank."""
    papers = model.library.suggestions.among(rows)
    return papers[~model.blank(papers)]


class PaperMatrix:
    """The published vector of every paper. Ids that are only cited, often most rows, take no room.

    Parameters
    ----------
    model
        The library and its vectors.
    """

    def __init__(self, model: Model) -> None:
        self._model, self.table = model, model.table
        self._seen = model.table.n_writes, model.table.version
        self._vectors = Growing(np.float32, model.settings.dimension)
        self._rows = Growing(np.int32)  # of each vector
        self._is_searchable = Growing(np.bool_)
        self.refresh(model.library.ids.having(Status.PAPER))

    def follow_table(self) -> None:
        """Takes in the rows that have been published since it last did."""
        table, (n_writes, version) = self.table, self._seen
        if table.n_writes != n_writes:
            # From that version on, as the journal may have replaced a reader's own rows of it.
            self.refresh(table.since(version - 1, CHANGED, 0, len(self._model.library.ids))[0])
            self._seen = table.n_writes, table.version

    def search(self, query: Vectors, k: int, allowed: Mask | None) -> Rows:
        """The rows of the `k` nearest papers among those allowed, best first."""
        rows, mask = self._rows.values, self._is_searchable.values
        mask = mask if allowed is None else mask & allowed[rows]
        return as_rows(rows[best(np.where(mask, self._vectors.values @ query, -np.inf), k)])

    def refresh(self, changed: Rows) -> None:
        """Reads the vectors of these distinct rows again."""
        papers, before = searchable(self._model, changed), len(self._rows.values)
        new = np.setdiff1d(papers, self._rows.values, assume_unique=True)
        for array in (self._vectors, self._rows, self._is_searchable):
            array.grow(before + len(new))
        rows = self._rows.values
        rows[before:] = new
        self._is_searchable.values[np.isin(rows, changed)] = False
        places = np.flatnonzero(np.isin(rows, papers))
        self._is_searchable.values[places] = True
        for block in in_blocks(len(places), ROWS_PER_STEP):
            self._vectors.values[places[block]] = self._model.published(rows[places[block]])
