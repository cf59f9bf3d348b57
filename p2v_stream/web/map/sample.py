"""Which papers the map shows: a sample of the library, and those that have arrived lately."""

import numpy as np
from numpy.typing import NDArray

from p2v_stream.library.ids import Ids, Status
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows, best

MOST_PAPERS, MOST_ARRIVALS = 30_000, 6000
BLOCK = 1 << 18
_HASH_FACTOR = np.uint32(2_654_435_761)  # 2^32 over the golden ratio, so it spreads rows evenly


def sample(ids: Ids) -> Rows:
    """Chosen by a hash of the row, so that a growing library keeps most of its sample."""
    chosen = as_rows([])
    for start in range(0, len(ids), BLOCK):
        block = as_rows(np.arange(start, min(start + BLOCK, len(ids))))
        rows = np.concatenate([chosen, ids.having(Status.PAPER, block)])
        hashes = rows.astype(np.uint32) * _HASH_FACTOR
        chosen = rows[best(hashes.astype(float), MOST_PAPERS)]
    return np.sort(chosen)


class RecentArrivals:
    """The rows that have lately become papers, found by comparing one bit a row."""

    def __init__(self) -> None:
        self.rows = as_rows([])  # oldest first
        self._were_papers: NDArray[np.uint8] | None = None
        self._seen: object = None

    def update(self, snapshot: Snapshot) -> None:
        if snapshot.version is self._seen:
            return
        are_papers = np.packbits(snapshot.ids.mask(Status.PAPER))
        if self._were_papers is not None:
            gained, shared = are_papers.copy(), min(len(are_papers), len(self._were_papers))
            gained[:shared] &= ~self._were_papers[:shared]
            at = np.flatnonzero(gained)[-MOST_ARRIVALS:]
            byte, bit = np.nonzero(np.unpackbits(gained[at, None], axis=1))
            rows = np.concatenate([self.rows, 8 * at[byte] + bit])
            self.rows = as_rows(rows[rows < len(snapshot.ids)][-MOST_ARRIVALS:])
        self._were_papers, self._seen = are_papers, snapshot.version


def to_show(ids: Ids, arrivals: Rows, resample: bool) -> Rows:
    """The papers to add to a map that lacks them. A small library is shown whole."""
    arrivals = ids.having(Status.PAPER, arrivals)
    is_small = ids.n_papers <= MOST_PAPERS
    return np.concatenate([arrivals, sample(ids)]) if resample or is_small else arrivals
