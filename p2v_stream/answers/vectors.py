"""The kinds of vectors that can be exported."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.library.arrays import Vectors, as_rows, unit
from p2v_stream.library.ids import Status
from p2v_stream.model._neighbours import neighbours_mean
from p2v_stream.model.engine import Engine
from p2v_stream.model.tables import Table

Kind = Literal["papers", "raw", "retrofitted", "words", "authors"]

SETTLED = 1e-4  # retrofitting halves its error at every round


class Named(NamedTuple):
    """`vectors[i]` belongs to `ids[i]`."""

    ids: list[str]
    vectors: Vectors


def vectors_of(engine: Engine, kind: Kind) -> Named:
    if kind == "words":
        return _words(engine)
    if kind == "authors":
        authors = engine.library.authors
        rows = as_rows(np.flatnonzero(authors.papers.lengths()))
        return Named([authors.keys[row] for row in rows.tolist()], engine.authors(rows))
    ids = engine.library.ids
    rows = ids.having(Status.PAPER)
    makers: dict[Kind, Callable[[], Vectors]] = {
        "papers": lambda: engine.published(rows),
        "raw": lambda: engine.papers.v.vectors[rows],
        "retrofitted": lambda: _retrofitted(engine)[rows],
    }
    if kind not in makers:
        raise P2VError(f"{kind!r} is not one of papers, raw, retrofitted, words and authors.")
    return Named([ids.names[row] for row in rows.tolist()], makers[kind]())


def concatenated(first: Named, second: Named) -> Named:
    """Unit vectors end to end, for the ids that both have."""
    place_of = {name: place for place, name in enumerate(second.ids)}
    shared = [place for place, name in enumerate(first.ids) if name in place_of]
    ids = [first.ids[place] for place in shared]
    halves = first.vectors[shared], second.vectors[[place_of[name] for name in ids]]
    return Named(ids, np.hstack([unit(half) for half in halves]))


def _words(engine: Engine) -> Named:
    if not engine.mix.recipe.alpha + engine.mix.recipe.beta:
        raise P2VError("This library has no word vectors: it has no text, or its model uses none.")
    corpus = engine.library.corpus
    rows = np.flatnonzero(corpus.counts.values)
    # Both sources of text train the outputs, but only word–context pairs train the inputs.
    vectors = engine.words.u.vectors[rows] + engine.words.v.vectors[rows]
    return Named([corpus.words[row] for row in rows], unit(vectors - vectors.mean(axis=0)))


def _retrofitted(engine: Engine) -> Vectors:
    """Each row halfway between its own vector and the mean of its neighbours' results."""
    own, links = engine.papers.v.vectors, engine.library.graph.live
    current = Table(engine.settings.dimension, len(own))
    current.vectors[:] = own
    linked = as_rows(np.flatnonzero(links.degrees()))
    while True:
        mixed = (own[linked] + neighbours_mean(links.sides, linked, current)) / 2
        change = np.abs(mixed - current.vectors[linked]).max(initial=0)
        current.vectors[linked] = mixed
        if not change > SETTLED:
            return current.vectors
