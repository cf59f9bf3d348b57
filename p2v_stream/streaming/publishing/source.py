"""The model, read as the records that sinks take."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from p2v_stream.library.dates import iso, last_day
from p2v_stream.library.ids import Status
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, Vectors, as_rows
from p2v_stream.streaming.publishing.forecasting import Forecasting
from p2v_stream.streaming.sinks.sink import Aliases, Authors, Fields, Kind, Papers, Summary


class RecordSource:
    def __init__(self, model: Model, forecasting: Forecasting | None = None) -> None:
        self._model, self._library, self._forecasting = model, model.library, forecasting
        self._ids, self._authors = model.library.ids, model.library.authors

    @property
    def n_rows(self) -> int:
        return len(self._ids)

    @property
    def n_papers(self) -> int:
        return self._ids.n_papers

    @property
    def n_author_rows(self) -> int:
        return len(self._authors.keys)

    @property
    def has_forecasts(self) -> bool:
        return bool(self._forecasting and self._forecasting.ready)

    def summary(self) -> Summary:
        model = self._model
        return Summary(self.n_papers, model.settings.dimension, model.space, model.provisional)

    def paper_rows(self, rows: Rows) -> Rows:
        return self._ids.having(Status.PAPER, rows)

    def paper_ids(self, rows: Rows) -> list[str]:
        return self._names(self.paper_rows(rows))

    def papers(self, rows: Rows, with_forecasts: bool = False, are_new: bool = False) -> Papers:
        """The records of those of the rows that are papers."""
        rows = self.paper_rows(rows)
        return Papers(
            self._names(rows),
            rows,
            self._model.published(rows),
            self._model.boosts(rows),
            self._model.blank(rows),
            self._forecasting.of(rows) if with_forecasts and self._forecasting else None,
            are_new,
        )

    def fields(self, rows: Rows) -> list[Fields]:
        return [_fields_of(self._library.catalogue[row]) for row in rows.tolist()]

    def field_names(self) -> list[str]:
        """Those that can be attributes."""
        return sorted({"venue", "year", *self._library.facets.fields()})

    def authors(self, rows: Rows) -> tuple[Authors, Rows, Vectors]:
        """The records of the rows in use, those rows, and a hash of who each author is."""
        identities = {row: self._authors.identity(row) for row in rows.tolist()}
        identities = {row: identity for row, identity in identities.items() if identity[0]}
        rows = as_rows(list(identities))
        keys = [key for key, _, _ in identities.values()]
        names = [name for _, name, _ in identities.values()]
        hashes = [hash(identity) % 2**23 for identity in identities.values()]  # exact in float32
        return Authors(keys, names, self._model.authors(rows)), rows, np.array(hashes, np.float32)

    def aliases_of(self, rows: Rows) -> Aliases:
        names = map(self._ids.all_names, self.paper_rows(rows).tolist())
        return _as_aliases({alias: own for own, *aliases in names for alias in aliases})

    def aliases_among(self, names: Iterable[str]) -> Aliases:
        reached = ((name, self._canonical(name)) for name in names)
        return _as_aliases({name: own for name, own in reached if own and own != name})

    def absent(self, kind: Kind, keys: Iterable[str]) -> list[str]:
        """Those of the keys that have no record of this kind."""
        if kind == "author":
            return [key for key in keys if key not in self._authors.keys]
        if kind == "paper":
            return [key for key in keys if not self._ids.is_paper(key)]
        return [key for key in keys if self._canonical(key) in (None, key)]

    def _names(self, rows: Rows) -> list[str]:
        return list(map(self._ids.names.__getitem__, rows.tolist()))

    def _canonical(self, name: str) -> str | None:
        row = self._ids.find_paper(name)
        return None if row is None else self._ids.names[row]


def _fields_of(record: dict[str, Any]) -> Fields:
    venue, published = record.get("venue"), record.get("published")
    return Fields(
        venue=venue and venue.replace("\0", ""),  # PostgreSQL cannot store it
        published=published and iso(last_day(published)),
        year=int(published[:4]) if published else None,
        metadata=record.get("metadata", {}),
    )


def _as_aliases(papers: dict[str, str]) -> Aliases:
    return Aliases(list(papers), list(papers.values()))
