"""The kinds of vectors that can be exported, and the vectors of texts."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from p2v_stream.errors import P2VError
from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.schema import Paper
from p2v_stream.library.ids import Status
from p2v_stream.model._neighbours import neighbours_mean
from p2v_stream.model.inference import Drafts
from p2v_stream.model.model import Model
from p2v_stream.model.tables import Table
from p2v_stream.storage.arrays import Mask, Rows, Vectors, as_rows, in_blocks, unit

Kind = Literal["papers", "raw", "retrofitted", "words", "authors"]

SETTLED = 1e-4  # retrofitting halves its error at every round
ROWS_PER_BLOCK = 8192


class Named(NamedTuple):
    """Vectors with their ids.

    Attributes
    ----------
    ids, vectors
        `vectors[i]` belongs to `ids[i]`.
    """

    ids: list[str]
    vectors: Vectors


class Inferred(Named):
    """The vectors of drafts, with their ids.

    Attributes
    ----------
    blank
        True for a draft of which the library knows nothing, so that its vector is arbitrary.
    """

    blank: Mask


def vectors_of(model: Model, kind: Kind, allowed: Mask | None = None) -> Named:
    """With a mask of rows, those of the papers that it allows, or of their authors."""
    ids, authors = model.library.ids, model.library.authors
    if kind == "words":
        if allowed is not None:
            raise P2VError("A filter chooses papers or their authors, and not words.")
        return _words(model)
    rows = ids.having(Status.PAPER, None if allowed is None else as_rows(np.flatnonzero(allowed)))
    if kind == "authors":
        rows = as_rows(np.unique(authors.of_paper.items(rows)))
        keys = [authors.keys[row] for row in rows.tolist()]
        return Named(keys, _by_blocks(model, model.authors, rows))
    makers: dict[Kind, Callable[[], Vectors]] = {
        "papers": lambda: _by_blocks(model, model.published, rows),
        "raw": lambda: model.papers.v.vectors[rows],
        "retrofitted": lambda: _retrofitted(model)[rows],
    }
    if kind not in makers:
        raise P2VError(f"{kind!r} is not one of papers, raw, retrofitted, words and authors.")
    return Named([ids.names[row] for row in rows.tolist()], makers[kind]())


def encode(model: Model, texts: Sequence[str | Paper]) -> Vectors:
    """A text is read as a draft's title. One of which the library knows nothing gets zeros."""
    papers = [Paper(id=UNNAMED, title=one) if isinstance(one, str) else one for one in texts]

    def of_block(places: Rows) -> Vectors:
        drafts = Drafts.of_papers(model.library, [papers[at] for at in places.tolist()])
        return np.where(model.knows(drafts)[:, None], model.infer(drafts), 0)

    return _by_blocks(model, of_block, as_rows(np.arange(len(papers))))


def concatenated(first: Named, second: Named) -> Named:
    """Unit vectors end to end, for the ids that both have."""
    place_of = {name: place for place, name in enumerate(second.ids)}
    shared = [place for place, name in enumerate(first.ids) if name in place_of]
    ids = [first.ids[place] for place in shared]
    halves = first.vectors[shared], second.vectors[[place_of[name] for name in ids]]
    return Named(ids, np.hstack([unit(half) for half in halves]))


def _words(model: Model) -> Named:
    if not model.samplers.params.alpha + model.samplers.params.beta:
        raise P2VError("This library has no word vectors: it has no text, or its model uses none.")
    corpus = model.library.corpus
    rows = np.flatnonzero(corpus.counts.values)
    # Both sources of text train the outputs, but only word–context pairs train the inputs.
    vectors = model.words.u.vectors[rows] + model.words.v.vectors[rows]
    return Named([corpus.words[row] for row in rows.tolist()], unit(vectors - vectors.mean(axis=0)))


def _retrofitted(model: Model) -> Vectors:
    """Each row halfway between its own vector and the mean of its neighbours' results."""
    own, links = model.papers.v.vectors, model.library.graph.live
    current = Table(model.settings.dimension, len(own), model.store)
    current.vectors[:] = own
    while True:
        change = 0.0
        for rows in in_blocks(len(own), ROWS_PER_BLOCK):
            linked = rows[links.degrees(rows) > 0]
            mixed = (own[linked] + neighbours_mean(links.sides, linked, current)) / 2
            change = max(change, np.abs(mixed - current.vectors[linked]).max(initial=0))
            current.vectors[linked] = mixed
        if change <= SETTLED:
            return current.vectors


def _by_blocks(model: Model, compute: Callable[[Rows], Vectors], rows: Rows) -> Vectors:
    """All rows at once would take several times the memory of the result."""
    vectors = np.empty((len(rows), model.settings.dimension), np.float32)
    for places in in_blocks(len(rows), ROWS_PER_BLOCK):
        vectors[places] = compute(rows[places])
    return vectors
