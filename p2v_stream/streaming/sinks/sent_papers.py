"""What a sink holds of each paper, to tell whether it has changed enough to be sent again."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from p2v_stream.settings import Settings
from p2v_stream.storage._strings import IdMap
from p2v_stream.storage.arrays import Growing, Item, Mask, as_rows
from p2v_stream.storage.store import Store
from p2v_stream.streaming.sinks.sink import Papers

# A move of the default tolerance changes a cosine by about five times as much, in 100 dimensions.
BOOST_TOLERANCES = 5


class SentPapers:
    """By id, and not by row, since the sink may hold papers that the library lacks."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._tolerance, self._ids = settings.sink_tolerance, IdMap(_Scratch(store))
        self._vectors = store.scratch(np.float16, settings.dimension)
        self._boosts, self._hashes = store.scratch(np.float32), store.scratch(np.int64)

    def keys(self) -> Iterator[str]:
        return filter(None, map(self._ids.__getitem__, range(len(self._ids))))

    def put(self, key: str, vector: ArrayLike, boost: float, description_hash: int) -> None:
        if (at := self._ids.find(key)) is None:
            at = self._ids.add(key)
            self._ids.take_reused()
            for column in (self._vectors, self._boosts, self._hashes):
                column.grow(len(self._ids))
        self._vectors.values[at], self._boosts.values[at] = vector, boost
        self._hashes.values[at] = description_hash

    def remove(self, key: str) -> bool:
        """Returns whether it was there."""
        if (at := self._ids.find(key)) is not None:
            self._ids.release(at)
        return at is not None

    def differ(self, papers: Papers, description_hashes: list[int] | None = None) -> Mask:
        """Those that are missing, have moved past the tolerance, or have another description."""
        found = list(map(self._ids.find, papers.keys))
        is_held = np.array([at is not None for at in found], np.bool_)
        places = as_rows([at for at in found if at is not None])
        rounded = papers.vectors[is_held].astype(np.float16).astype(np.float32)
        moves, boosts = rounded - self._vectors.values[places], papers.boosts[is_held]
        is_same = np.einsum("ij,ij->i", moves, moves) / 2 <= self._tolerance  # 1 - cosine
        is_same &= (
            abs(self._boosts.values[places] / boosts - 1) <= BOOST_TOLERANCES * self._tolerance
        )
        if description_hashes is not None:
            is_same &= self._hashes.values[places] == np.array(description_hashes)[is_held]
        differs = ~is_held
        differs[is_held] = ~is_same
        return differs


class _Scratch(Store):
    """Its arrays may be larger than memory, and are never saved."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def array(
        self, name: str, dtype: type[Item], *row_shape: int, is_text: bool = False
    ) -> Growing[Item]:
        return self._store.scratch(dtype, *row_shape)
