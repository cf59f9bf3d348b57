"""The vectors of papers, drafts and words."""

import logging
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any, Unpack

import numpy as np

from p2v_stream.answers import search
from p2v_stream.answers.filters import Filter, Filters
from p2v_stream.answers.listing import Page
from p2v_stream.answers.vectors import Inferred, Kind, Named, encode, vectors_of
from p2v_stream.embedded.methods.base import Id, Methods
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.drafts import as_papers, to_query
from p2v_stream.events.schema import Paper
from p2v_stream.formats.reading import Input, Reading
from p2v_stream.model.inference import Drafts
from p2v_stream.snapshot.snapshot import Result
from p2v_stream.storage.arrays import Vectors, as_rows

log = logging.getLogger(__name__)


class VectorMethods(Methods):
    def encode(self, texts: str | Iterable[str | Mapping[str, Any]]) -> Vectors:
        """A vector for each text, in their order. It changes nothing.

        Parameters
        ----------
        texts
            One text or several, of any length. A dict is read as a draft paper, which needs no id.

        Returns
        -------
        ndarray of shape (n_texts, dimension), or (dimension,) for one text
            Unit vectors in the library's space. A text of which the library knows nothing has a
            row of zeros, which is near to nothing.

        Examples
        --------
        >>> library.encode(["black holes", "prime numbers", "black holes"]).shape
        (3, 100)
        """
        is_one = isinstance(texts, str | Mapping)
        drafts = [_as_draft(one, n) for n, one in enumerate([texts] if is_one else texts, 1)]
        with self._snapshot() as snapshot:
            vectors = encode(snapshot.model, drafts)
        if len(blank := np.flatnonzero(~vectors.any(axis=1))):
            log.warning(
                "The library knows no word of %d texts, such as number %d. Their vectors are zero.",
                *(len(blank), blank[0] + 1),
            )
        return vectors[0] if is_one else vectors

    def infer(
        self, source: Input, *, format: str | None = None, columns: Mapping[str, str] | None = None
    ) -> Inferred:
        """Vectors for papers that the library has not seen. It changes nothing.

        Parameters
        ----------
        source
            The papers, in any form that `train` takes. A string is a path: for texts, see `encode`.
        format
            The files' format, where it is not recognised.
        columns
            A table's column for each field, as in `{"title": "Name"}`.

        Returns
        -------
        Inferred
            `ids`, and unit `vectors` of shape (n_papers, dimension) in the library's space. Its
            attribute `blank` marks those that are arbitrary.

        Examples
        --------
        >>> ids, vectors = library.infer({"id": "draft", "title": "Black hole radiation"})
        >>> ids, vectors.shape
        (['draft'], (1, 100))
        """
        try:
            reading = Reading(source, format, columns)
        except P2VError as error:
            raise P2VError(f"{error} `infer` reads files of papers, and `encode` texts.") from None
        with self._snapshot() as snapshot:
            papers = as_papers(e.event for e in reading if not isinstance(e.event, Rejection))
            reading.check()
            model, drafts = snapshot.model, Drafts.of_papers(snapshot.library, papers)
            inferred = Inferred(drafts.names, model.infer(drafts))
            inferred.blank = ~model.knows(drafts)
            if unknown := list(compress(drafts.names, inferred.blank)):
                log.warning(
                    "The library knows no word, author or reference of %d papers, such as %s. "
                    "Their vectors are arbitrary, and marked as `blank`.",
                    *(len(unknown), unknown[0]),
                )
            return inferred

    def vector(self, paper: Id) -> Vectors:
        """One paper's published vector.

        Parameters
        ----------
        paper
            A paper's id or alias, in any spelling.

        Returns
        -------
        ndarray of shape (dimension,)
            Of unit length, so a dot product is a cosine.
        """
        with self._snapshot() as snapshot:
            vector: Vectors = snapshot.model.published(as_rows([snapshot.row_of(paper)]))[0]
            return vector

    def vectors(self, kind: Kind = "papers", **filters: Unpack[Filters]) -> Named:
        """Every vector of one kind.

        Parameters
        ----------
        kind
            "papers" as published, "raw" as trained, "retrofitted", "words" or "authors".
        **filters
            See `Filters`.

        Returns
        -------
        Named
            `ids`, and `vectors` of shape (n_ids, dimension).

        Examples
        --------
        >>> ids, vectors = library.vectors()
        >>> ids, vectors.shape
        (['a', 'b', 'c'], (3, 100))
        """
        with self._snapshot() as snapshot:
            return vectors_of(snapshot.model, kind, Filter.of(filters).mask(snapshot))

    def boosts(self, **filters: Unpack[Filters]) -> Vectors:
        """Each paper's boost. Cosine × the result's boost ranks better than cosine alone.

        Parameters
        ----------
        **filters
            See `Filters`.

        Returns
        -------
        ndarray of shape (n_papers,)
            In the order of `vectors().ids`.
        """
        with self._snapshot() as snapshot:
            return snapshot.model.boosts(Filter.of(filters).papers(snapshot))

    def similar_words(self, word: str, k: int = 10) -> list[Result]:
        """The stems whose vectors are nearest to a word's.

        Parameters
        ----------
        word
            A word of the library's vocabulary, in any inflection.
        k
            The most results to give.

        Returns
        -------
        list of Result
            Best first, each with the stem as its `id` and the cosine as its `score`.
        """
        with self._snapshot() as snapshot:
            return search.near_word(snapshot, word, Page(k).k)


def _as_draft(text: object, number: int) -> str | Paper:
    if not isinstance(text, str | Mapping):
        raise P2VError(f"Text {number} is {text!r:.50}, and neither a string nor a draft's dict.")
    return text if isinstance(text, str) else to_query(dict(text))
