"""Papers near a paper, and words near a word."""

from functools import cached_property
from typing import TypedDict

import numpy as np

from p2v_stream.answers.nearest import nearest
from p2v_stream.answers.vectors import vectors_of
from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.events.text import tokenise
from p2v_stream.library.arrays import Rows, Vectors, as_rows, unit
from p2v_stream.library.ids import Status
from p2v_stream.model.engine import Engine


class Result(TypedDict):
    id: str
    score: float
    title: str | None


def row_of(engine: Engine, paper: str | int) -> int:
    ids = engine.library.ids
    row = ids.find(canonical_id(str(paper)))
    if row is None:
        raise P2VError(f"No paper has the id {paper!r}.")
    if ids.status[row] == Status.DELETED:
        raise P2VError(f"The paper {paper!r} was deleted.")
    if ids.status[row] != Status.PAPER:
        raise P2VError(f"{paper!r} is cited, but its own record has not arrived.")
    return row


class Similar:
    """Holds the vectors of one moment, so make another once the engine has changed."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._rows = engine.library.ids.having(Status.PAPER)

    @cached_property
    def _vectors(self) -> Vectors:
        return self._engine.published(self._rows)

    def to_papers(self, papers: list[str], k: int) -> list[list[Result]]:
        places = as_rows(np.searchsorted(self._rows, [row_of(self._engine, p) for p in papers]))
        return self._rank(self._vectors[places], k, places)

    def to_vectors(self, vectors: Vectors, k: int) -> list[list[Result]]:
        return self._rank(unit(vectors), k, None)

    def to_word(self, word: str, k: int) -> list[Result]:
        stems, vectors = vectors_of(self._engine, "words")
        # A stem that was shown as a result may not be its own stem.
        known = [stem for stem in (*tokenise(word)[:2], word) if stem in stems]
        if not known or len(tokenise(word)) > 1:
            raise P2VError(f"{word!r} is not one word of the library's vocabulary.")
        place = as_rows([stems.index(known[0])])
        [(places, scores)] = nearest(vectors, vectors[place], k, place)
        ranked = zip(places.tolist(), scores.tolist(), strict=True)
        return [Result(id=stems[at], score=round(score, 6), title=None) for at, score in ranked]

    def _rank(self, queries: Vectors, k: int, skip: Rows | None) -> list[list[Result]]:
        names, catalogue = self._engine.library.ids.names, self._engine.library.catalogue
        return [
            [
                Result(id=names[row], score=round(score, 6), title=catalogue[row].get("title"))
                for row, score in zip(self._rows[places].tolist(), scores.tolist(), strict=True)
            ]
            for places, scores in nearest(self._vectors, queries, k, skip)
        ]
