"""Holds trained papers in place, so that the vectors that users stored stay usable."""

import logging

import numpy as np

from p2v_stream.library.changes import Changes
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.model.model import FEWEST_SETTLED_PAPERS, Model
from p2v_stream.storage.arrays import Vectors, as_rows, in_blocks

TOKENS_LIKE_A_LINK = 10
MOST_LOOSENED = 0.3  # by new citers, which also move a published vector by being its neighbours
NEW_FIELD = 0.3  # of a paper's neighbours
BLOCK = 1 << 14  # rows
ROWS_SAMPLED, LEAST_COSINE = 500, 0.9

log = logging.getLogger(__name__)


def loosen(held: Vectors, library: Library, changes: Changes) -> None:
    """Frees new and corrected rows, and others in part, by the share of their data that is new."""
    rows = changes.rows
    new = TOKENS_LIKE_A_LINK * changes.links + changes.tokens
    size = TOKENS_LIKE_A_LINK * library.graph.live.degrees(rows)
    size += library.corpus.tokens.lengths(rows)
    looser = np.maximum(held[rows] - MOST_LOOSENED * new / np.maximum(size, 1), 1 - MOST_LOOSENED)
    held[rows] = np.minimum(held[rows], looser)
    for freed in (rows[new >= size], changes.arrived, changes.corrected, changes.reused_rows):
        held[freed] = 0


def hold_all_but_new_fields(model: Model) -> None:
    """Papers whose neighbours are largely new as well stay free until a start has laid them out."""
    table, kept_free = model.papers.v, [as_rows([])]
    sides = *model.library.graph.live.sides, *model.placement.text_links.links.sides
    free = as_rows(np.flatnonzero(table.held == 0))
    for block in in_blocks(len(free), BLOCK):
        rows = free[block]
        n_free = sum(
            np.bincount(side.owners(rows), table.held[side.items(rows)] == 0, len(rows))
            for side in sides
        )
        kept_free.append(rows[n_free > NEW_FIELD * sum(side.lengths(rows) for side in sides)])
    table.hold()
    table.held[np.concatenate(kept_free)] = 0


class StoredSample:
    """Some published vectors, as a user may have stored them before a run of training."""

    def __init__(self, model: Model) -> None:
        ids, rng = model.library.ids, np.random.default_rng(0)
        rows = as_rows(np.sort(rng.choice(len(ids), min(len(ids), ROWS_SAMPLED), replace=False)))
        rows = ids.having(Status.PAPER, rows)
        rows = rows[~model.blank(rows)]
        self._model, self._space = model, model.space
        self._names, self._vectors = [ids.names[row] for row in rows], model.published(rows)

    def leave_space_if_moved(self) -> None:
        """A library that is too small to be held promises nothing yet."""
        model, ids = self._model, self._model.library.ids
        rows = {at: ids.find_paper(name) for at, name in enumerate(self._names)}
        rows = {at: row for at, row in rows.items() if row is not None}
        if not rows or model.space != self._space or ids.n_papers < FEWEST_SETTLED_PAPERS:
            return
        cosines = (self._vectors[[*rows]] * model.published(as_rows([*rows.values()]))).sum(axis=1)
        if np.median(cosines) < LEAST_COSINE:
            model.rename_space()
            log.warning(
                "Most papers have had to move, so the vector space is now %s. "
                "Read stored vectors again.",
                model.space,
            )
