"""Copies of a library with something held out, so that a score cannot leak."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from p2v_stream.events.delta import Delta, to_delta
from p2v_stream.events.schema import Paper
from p2v_stream.library.library import Library
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import Settings
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Vectors, as_rows

Matrix = Any  # one row for each paper, dense or sparse


def as_matrix(lists: Ragged, n_columns: int) -> Matrix:
    """How often each row lists each column. Words that are still waiting are left out."""
    rows, columns = lists.owners(), lists.items()
    known = columns >= 0
    places = rows[known], columns[known]
    return sparse.csr_matrix((np.ones(known.sum(), np.float32), places), (lists.n_rows, n_columns))


def links_of(library: Library) -> Matrix:
    """(citing, cited)"""
    return as_matrix(library.graph.live.references, len(library.ids))


def baselines(library: Library, papers: Rows, links: Matrix) -> dict[str, Matrix]:
    """Unit rows that need no training."""
    found = {}
    if links.nnz:
        found["shared_links"] = normalize((links + links.T + sparse.eye(links.shape[0]))[papers])
    words = as_matrix(library.corpus.tokens, len(library.corpus.words))[papers]
    if words.nnz:
        found["tfidf"] = TfidfTransformer(sublinear_tf=True).fit_transform(words)
    return found


class HeldOutCopy:
    """Some of a library's papers and links, to be trained afresh."""

    def __init__(self, library: Library, papers: Rows, links: Matrix, settings: Settings) -> None:
        self._engine = Engine(settings)
        feeding.load(self._engine, _deltas(library, papers, links))
        self._rows = as_rows([self._engine.library.ids.find(str(row)) for row in papers])
        self.baselines = baselines(library, papers, links)

    def train(self, settings: Settings, progress: feeding.Progress) -> Vectors:
        self._engine.restart(settings)
        feeding.settle(self._engine, progress)
        return self._engine.published(self._rows)

    def encoded(self) -> Vectors:
        """The papers' texts, by the encoder of the last `train`."""
        return self._engine.encoded(self._rows)


def _deltas(library: Library, papers: Rows, links: Matrix) -> Iterator[Delta]:
    with_fields = set(papers.tolist())
    for row in np.union1d(papers, np.flatnonzero(links.getnnz(axis=1))).tolist():
        cited = links.indices[links.indptr[row] : links.indptr[row + 1]]
        fields = library.catalogue[row] if row in with_fields else {}
        yield to_delta(Paper(id=str(row), references=list(map(str, cited)), **fields))
