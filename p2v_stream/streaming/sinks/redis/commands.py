"""The commands that make Redis's keys say what the library does."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p2v_stream.library.recency import boosts
from p2v_stream.model.engine import Engine
from p2v_stream.storage.arrays import Growing, Rows, Vectors
from p2v_stream.streaming.connections.redis import VECTOR_TYPE, Command, Keys
from p2v_stream.streaming.sinks.redis.vector_set import VectorSet
from p2v_stream.streaming.trainer.forecasting import Forecasting

FORECAST_FIELDS = ("influence", "influence_low", "influence_high")
FIGURES = ("boost", "blank", *FORECAST_FIELDS)


class Fingerprints:
    """Of each row's numbers as Redis has them, so that what has not changed is not sent."""

    def __init__(self, width: int) -> None:
        self._held = Growing(np.uint64)
        self._mixers = np.random.default_rng(0).integers(0, 2**64, width, np.uint64)

    def update(self, rows: Rows, numbers: Vectors) -> NDArray[np.bool_]:
        """Returns which of the rows have changed."""
        self._held.grow(int(rows.max(initial=-1)) + 1)
        bits = np.ascontiguousarray(numbers, np.float32).view(np.uint32)
        before, after = (
            self._held.values[rows],
            (bits @ self._mixers[: bits.shape[1]]) | np.uint64(1),
        )
        self._held.values[rows] = after
        changed: NDArray[np.bool_] = before != after
        return changed


class Commands:
    """A new one assumes nothing about what Redis holds."""

    def __init__(
        self, keys: Keys, engine: Engine, forecasting: Forecasting, vector_set: VectorSet
    ) -> None:
        self._keys, self._engine, self._library = keys, engine, engine.library
        self._forecasting, self._vector_set = forecasting, vector_set
        width = engine.settings.dimension + len(FIGURES)
        self._papers, self._authors = Fingerprints(width), Fingerprints(width)

    def papers(
        self, rows: Rows, version: int, are_new: bool, forecast: bool = True
    ) -> Iterator[Command]:
        if not len(rows):
            return
        vectors = self._engine.published(rows)
        boost, blank = boosts(self._library, rows), self._engine.blank(rows)
        forecasts = self._forecasting.of(rows) if forecast else np.zeros((len(rows), 0))
        figures = np.column_stack([boost, blank, forecasts])
        changed = self._papers.update(rows, np.hstack([vectors, figures])) | are_new
        rows, vectors, figures = rows[changed], vectors[changed], figures[changed]
        self._vector_set.note(rows, vectors, are_new)
        for row, vector, numbers in zip(rows.tolist(), vectors, figures.tolist(), strict=True):
            named = zip(FIGURES, (f"{n:g}" for n in numbers), strict=False)
            key = self._keys.paper(self._library.ids.names[row])
            yield "HSET", key, *self._fields(vector, version), *sum(named, ())

    def without_forecasts(self, rows: Rows) -> Iterator[Command]:
        names = self._library.ids.names
        return (("HDEL", self._keys.paper(names[row]), *FORECAST_FIELDS) for row in rows.tolist())

    def authors(self, rows: Rows, version: int) -> Iterator[Command]:
        authors = self._library.authors
        vectors = self._engine.authors(rows)
        keys = [authors.keys[row] for row in rows.tolist()]
        marks = np.array([hash(authors.identity(row)) % 2**23 for row in rows.tolist()], np.float32)
        changed = self._authors.update(rows, np.column_stack([vectors, marks]))
        for at in np.flatnonzero(changed).tolist():
            if key := keys[at]:
                name = authors.names[rows[at]]
                yield (
                    "HSET",
                    self._keys.author(key),
                    "name",
                    name,
                    *self._fields(vectors[at], version),
                )

    def names(self, names: Iterable[str]) -> Iterator[Command]:
        """Leaves each id with the one key that it should have, or none."""
        ids = self._library.ids
        for name in names:
            row = ids.find_paper(name)
            own = None if row is None else ids.names[row]
            if own in (None, name):
                yield "DEL", self._keys.alias(name)
            else:
                yield "SET", self._keys.alias(name), own
            if own != name:
                yield "DEL", self._keys.paper(name)
                yield from self._vector_set.removal(name)

    def unless_authors(self, keys: Iterable[str]) -> Iterator[Command]:
        known = self._library.authors.row_of
        return (("DEL", self._keys.author(key)) for key in keys if key not in known)

    def _fields(self, vector: Vectors, version: int) -> tuple[Any, ...]:
        packed = vector.astype(VECTOR_TYPE, copy=False).tobytes()
        return "vector", packed, "version", version, "space", self._engine.space
