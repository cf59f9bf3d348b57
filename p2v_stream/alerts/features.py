"""What papers and interests are compared by: a vector, and the TF-IDF weights of their words."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from p2v_stream.answers.filters import Filter
from p2v_stream.events.metadata import folded
from p2v_stream.events.names import Name
from p2v_stream.indexes.paper_matrix import searchable
from p2v_stream.indexes.word_weights import Words
from p2v_stream.library.facets import values_of
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Mask, Rows, as_rows


class Papers:
    """Some papers as they are now. It stays the same while the library changes."""

    def __init__(self, model: Model, rows: Rows) -> None:
        library = model.library
        self.rows = rows = searchable(model, rows)
        self.ids = [library.ids.names[row] for row in rows.tolist()]
        self.vectors, self.words = model.published(rows), Words.of_papers(library.corpus, rows)
        self.days = library.dates.days.values[rows]
        self._records = [_for_filters(library.catalogue[row]) for row in rows.tolist()]

    def __len__(self) -> int:
        return len(self.rows)

    def passing(self, among: Filter) -> Mask:
        return among.among(self.days, self._holders)

    def _holders(self, field: str, value: str) -> Rows:
        places = self._places.get((field, folded(value)), [])
        if field == "author":
            wanted = Name.of(value)
            named = self._names.get(wanted.surname, ())
            places = places + [at for at, name in named if not wanted.given or wanted.fits(name)]
        return as_rows(places)

    @cached_property
    def _places(self) -> dict[tuple[str, str], list[int]]:
        places = defaultdict(list)
        for place, record in enumerate(self._records):
            for pair in values_of(record):
                places[pair].append(place)
            for author in record["authors"]:
                places["author", folded(author.get("id", ""))].append(place)
        return places

    @cached_property
    def _names(self) -> dict[str, list[tuple[int, Name]]]:
        """By surname."""
        names = defaultdict(list)
        for place, record in enumerate(self._records):
            for name in (Name.of(author.get("name", "")) for author in record["authors"]):
                names[name.surname].append((place, name))
        return names


def _for_filters(record: dict[str, Any]) -> dict[str, Any]:
    return {"authors": []} | {k: record[k] for k in ("venue", "metadata", "authors") if k in record}
