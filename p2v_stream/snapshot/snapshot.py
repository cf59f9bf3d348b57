"""A library and its vectors at one moment, with the indexes that questions need."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np

from p2v_stream.errors import NotFound
from p2v_stream.events.ids import canonical_id
from p2v_stream.events.metadata import Metadata
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.indexes.full_text.index import FullText
from p2v_stream.indexes.relevance import CitedAs, TfIdf
from p2v_stream.indexes.stored import StoredIndexes
from p2v_stream.indexes.texts import PaperTexts, SentenceTexts
from p2v_stream.library.changes import Changes
from p2v_stream.library.ids import Status
from p2v_stream.model.model import Model
from p2v_stream.snapshot.lazy import Locks, Value, build_once, built_once
from p2v_stream.storage.arrays import Rows, Weights, best

INDEXES = ("own_text", "sentence_text", "cited_as", "full_text", "author_names")
STALE = 0.01


class Result(TypedDict):
    """One entry of a ranking.

    Attributes
    ----------
    id, title
        The paper's canonical id, and its title if it has one.
    score
        Higher is better. Scores compare only within one ranking.
    why
        The reasons for its place, where the method gives any.
    metadata
        The paper's own fields, if it has any.
    retracted
        Present, and true, for a retracted paper.
    """

    id: str
    score: float
    title: str | None
    why: NotRequired[list[str]]
    metadata: NotRequired[Metadata]
    retracted: NotRequired[bool]


class Snapshot:
    """Any number of threads may ask it. What the checkpoint lacks is built when first needed.

    Snapshots that share `build_locks` never build the same index at the same time, so the later
    one finds what the earlier has stored.
    """

    def __init__(
        self,
        model: Model,
        cache: Path | None = None,
        build_locks: Locks | None = None,
        indexes: StoredIndexes | None = None,
    ) -> None:
        self.build_locks = {} if build_locks is None else build_locks
        self._indexes = indexes or StoredIndexes.in_memory(model)
        self.nearest, self.citations = self._indexes.nearest, self._indexes.citations
        self.version = object()  # replaced whenever the library changes
        self.space, self.dimension = model.space, model.settings.dimension
        self.model, self.library, self._cache = model, model.library, cache
        library = model.library
        library.embeddings.encodes_drafts = True
        self.ids, self.links, self.corpus = library.ids, library.graph.live, library.corpus
        self.authors, self.dates = library.authors, library.dates
        self.catalogue, self.sentences = library.catalogue, library.sentences
        self._changed = 0
        self._fitted: dict[str, Any] = {}

    def update(self, changes: Changes) -> None:
        """Brings the indexes up to date with the model. Nobody may be using the snapshot."""
        self.version = object()
        self._indexes.note(changes)
        self._indexes.catch_up()
        cited = self.sentences.ends.values[changes.sentences, 1]
        placed = changes.arrived, changes.corrected
        rows = np.unique(np.concatenate([*placed, changes.rows, changes.reused_rows, cited]))
        for name in self.__dict__.keys() & INDEXES:
            getattr(self, name).refresh(changes.sentences if name == "sentence_text" else rows)
        self._changed += len(changes.rows)
        if self._changed > STALE * len(self.ids):
            self._changed, self._fitted = 0, {}

    def fitted(self, fit: Callable[["Snapshot"], Value]) -> Value:
        """What `fit` makes of the whole library. It is kept until 1% of the library has changed."""
        value: Value = build_once(self._fitted, fit.__name__, self.build_locks, lambda: fit(self))
        return value

    @built_once
    def cache(self) -> Path | None:
        """A folder for what is slow to derive, unless it cannot be made, as on a full disk."""
        with suppress(OSError):
            if self._cache:
                self._cache.mkdir(exist_ok=True)
            return self._cache
        return None

    @built_once
    def full_text(self) -> FullText:
        return FullText(self.library, self.cache)

    @built_once
    def own_text(self) -> TfIdf:
        return TfIdf(PaperTexts(self.library), self.cache)

    @built_once
    def sentence_text(self) -> TfIdf:
        return TfIdf(SentenceTexts(self.library), self.cache)

    @built_once
    def cited_as(self) -> CitedAs:
        return CitedAs(self.library, self.own_text.postings, self.sentence_text.postings)

    @built_once
    def author_names(self) -> AuthorNameIndex:
        return AuthorNameIndex(self.authors, self.cache)

    def row_of(self, paper: str | int, hinting: bool = True) -> int:
        """To hint at near titles, it may have to build the full-text index."""
        ids = self.ids
        row = ids.find(name := canonical_id(str(paper)))
        if name in ids.tombstones or (row is not None and ids.status[row] == Status.DELETED):
            raise NotFound(f"The paper {paper!r} was deleted.")
        if row is None:
            near = self.full_text.near_titles(str(paper), 3).tolist() if hinting else []
            records = self.catalogue
            hints = [f"\n  {ids.names[at]}  {records[at]['title']!r}" for at in near]
            lead = " These titles come near:" if hints else ""
            raise NotFound(f"No paper has the id {paper!r}.{lead}{''.join(hints)}")
        if ids.status[row] != Status.PAPER:
            raise NotFound(f"{paper!r} is cited, but its own record has not arrived.")
        return row

    def record(self, row: int) -> dict[str, Any]:
        """The paper as an event, with its aliases and references."""
        return self.library.record(row)

    def known_words(self, text: str) -> list[int]:
        return self.corpus.encode(self.library.analyser.tokens(text))

    def results(self, rows: Rows, scores: Weights, k: int) -> list[Result]:
        """The k best of these rows."""
        chosen = best(scores, k)
        return self.described(rows[chosen], scores[chosen])

    def described(self, rows: Rows, scores: Weights) -> list[Result]:
        """In the order given."""
        results = []
        for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
            record = self.catalogue[row]
            result = Result(
                id=self.ids.names[row], score=round(score, 6), title=record.get("title")
            )
            if "metadata" in record:
                result["metadata"] = record["metadata"]
            if record.get("retracted"):
                result["retracted"] = True
            results.append(result)
        return results
