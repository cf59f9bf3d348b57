"""An engine with the indexes that questions about it need."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NotRequired, TypedDict

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.events.text import tokenise
from p2v_stream.forecast.forecaster import Forecaster
from p2v_stream.forecast.history import History
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.indexes.citations import DecayedCitations
from p2v_stream.indexes.full_text import FullText
from p2v_stream.indexes.nearest import Nearest
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Changes
from p2v_stream.model.model import Model
from p2v_stream.storage.arrays import Rows, Weights, best

if TYPE_CHECKING:  # SciPy is slow to import, and most commands do without it
    from p2v_stream.indexes.postings import CitedAs, TfIdf

INDEXES = ("nearest", "citations", "own_text", "sentence_text", "cited_as", "full_text")
STALE = 0.01


class Result(TypedDict):
    id: str
    score: float
    title: str | None
    why: NotRequired[list[str]]


class Snapshot:
    """Each index is built when first needed. They follow arrivals, but not training."""

    def __init__(self, model: Model, cache: Path | None = None) -> None:
        self.model, self.library, self._cache = model, model.library, cache
        library = model.library
        self.ids, self.links, self.corpus = library.ids, library.graph.live, library.corpus
        self.authors, self.dates = library.authors, library.dates
        self.catalogue, self.sentences = library.catalogue, library.sentences
        self.roll, self._changed = AuthorNameIndex(), 0

    def note(self, changes: Changes) -> None:
        cited = self.library.sentences.ends.values[changes.sentences, 1]
        placed = changes.arrived, changes.corrected
        rows = np.unique(np.concatenate([*placed, changes.rows, changes.reused_rows, cited]))
        for name in self.__dict__.keys() & INDEXES:
            getattr(self, name).refresh(changes.sentences if name == "sentence_text" else rows)
        self._changed += len(changes.rows)
        if self._changed > STALE * len(self.library.ids):
            self._changed = 0
            for name in ("citations", "forecaster"):  # both stand on the library's present
                self.__dict__.pop(name, None)

    @cached_property
    def cache(self) -> Path | None:
        """A folder for what is slow to derive, unless the library is read-only."""
        if self._cache and os.access(self._cache.parent, os.W_OK):
            with suppress(OSError):  # the disk may be full
                self._cache.mkdir(exist_ok=True)
            return self._cache if os.access(self._cache, os.W_OK) else None
        return None

    @cached_property
    def nearest(self) -> Nearest:
        return Nearest(self.model)

    @cached_property
    def citations(self) -> DecayedCitations:
        return DecayedCitations(self.library)

    @cached_property
    def forecaster(self) -> Forecaster:
        return Forecaster(History(self.model), self.cache)

    @cached_property
    def full_text(self) -> FullText:
        return FullText(self.library, self.cache)

    @cached_property
    def own_text(self) -> "TfIdf":
        from p2v_stream.indexes.postings import TfIdf

        return TfIdf(self.library, self.library.corpus.tokens)

    @cached_property
    def sentence_text(self) -> "TfIdf":
        from p2v_stream.indexes.postings import TfIdf

        return TfIdf(self.library, self.library.corpus.sentences)

    @cached_property
    def cited_as(self) -> "CitedAs":
        from p2v_stream.indexes.postings import CitedAs

        return CitedAs(self.library, self.library.corpus.tokens)

    def current_names(self) -> AuthorNameIndex:
        self.roll.follow(self.library.authors.names)
        return self.roll

    def row_of(self, paper: str | int, hinting: bool = True) -> int:
        """To hint at near titles, it may have to build the full-text index."""
        ids = self.library.ids
        row = ids.find(name := canonical_id(str(paper)))
        if name in ids.tombstones or (row is not None and ids.status[row] == Status.DELETED):
            raise NotFound(f"The paper {paper!r} was deleted.")
        if row is None:
            near = self.full_text.search(str(paper), 3, titles_only=True) if hinting else []
            records = self.library.catalogue
            hints = [f"\n  {ids.names[at]}  {records[at]['title']!r}" for at, _ in near]
            lead = " These titles come near:" if hints else ""
            raise NotFound(f"No paper has the id {paper!r}.{lead}{''.join(hints)}")
        if ids.status[row] != Status.PAPER:
            raise NotFound(f"{paper!r} is cited, but its own record has not arrived.")
        return row

    def known_words(self, text: str) -> list[int]:
        return self.library.corpus.encode(tokenise(text))

    def results(self, rows: Rows, scores: Weights, k: int) -> list[Result]:
        """The k best of these rows."""
        chosen, names, records = best(scores, k), self.library.ids.names, self.library.catalogue
        return [
            Result(id=names[row], score=round(score, 6), title=records[row].get("title"))
            for row, score in zip(rows[chosen].tolist(), scores[chosen].tolist(), strict=True)
        ]


class NotFound(P2VError):
    """No paper or author answers to an id or a name."""


class NoKnownWords(P2VError):
    @classmethod
    def of(cls, text: str) -> "NoKnownWords":
        return cls(f"The library knows none of the words in {text[:80]!r}.")
