"""What papers and interests are compared by: a vector, and the TF-IDF weights of their words."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from p2v_stream.answers.filters import Filter
from p2v_stream.events.metadata import folded
from p2v_stream.events.names import Name
from p2v_stream.indexes.paper_matrix import searchable
from p2v_stream.indexes.terms import hashes_of, occurrences
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.facets import values_of
from p2v_stream.library.term_statistics import counts_of, idf
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Mask, Rows, Vectors, as_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_TOKENS = 300  # of each paper


@dataclass(frozen=True)
class Words:
    """Some texts, as one entry for each word of each. A text's weights have unit length."""

    texts: Rows
    hashes: Rows
    weights: Vectors

    @classmethod
    def of_tokens(cls, corpus: Corpus, texts: Rows, tokens: Rows) -> "Words":
        pairs, counts = np.unique(_paired(tokens, texts), return_counts=True)
        tokens, texts = as_rows(pairs >> 32), as_rows(pairs & 0xFFFFFFFF)
        seen = counts_of(corpus, tokens)
        weights = (1 + np.log(counts)) * idf(seen, max(corpus.tokens.total, 1))
        weights /= np.sqrt(np.bincount(texts, weights**2))[texts]
        return cls(texts, hashes_of(corpus, tokens), weights.astype(np.float32))

    @classmethod
    def of_papers(cls, corpus: Corpus, rows: Rows) -> "Words":
        return cls.of_tokens(corpus, *occurrences(corpus, rows, MOST_TOKENS))

    def matrix(self, n_texts: int, vocabulary: Rows) -> "csr_array":
        """With a column for each of these sorted hashes. Other words are left out."""
        from scipy.sparse import csr_array  # slow to import, and most commands do without it

        columns = vocabulary.searchsorted(self.hashes)
        kept = np.append(vocabulary, 0)[columns] == self.hashes  # no word's hash is 0
        entries = self.weights[kept], (self.texts[kept], columns[kept])
        return csr_array(entries, shape=(n_texts, len(vocabulary)))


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


def _paired(tokens: Rows, texts: Rows) -> NDArray[np.int64]:
    return tokens.astype(np.int64) << 32 | texts
