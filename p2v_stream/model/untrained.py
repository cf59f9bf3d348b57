"""The rows to be trained first, in the store, so that a library still knows when it is reopened."""

import numpy as np

from p2v_stream.library.changes import Changes
from p2v_stream.library.library import Library
from p2v_stream.model.objectives import Roots
from p2v_stream.model.sampling import Samplers
from p2v_stream.storage.arrays import as_rows, check_rows


class Untrained:
    """The changes since the schedule last had no backlog on changed rows."""

    def __init__(self, library: Library) -> None:
        self._library, store = library, library.store
        self._rows = store.array("model.untrained.rows", np.int32, 3)  # with its links and tokens
        self._sentences = store.array("model.untrained.sentences", np.int32)
        saved = store.facts("model.untrained", lambda: {"counts": self._counts})
        self._counts: tuple[int, int] = saved.get("counts", (0, 0))

    def clear(self) -> None:
        self._counts = 0, 0

    def note(self, changes: Changes) -> None:
        n_rows, n_sentences = self._counts
        self._counts = end, last = n_rows + len(changes.rows), n_sentences + len(changes.sentences)
        self._rows.grow(end)
        self._sentences.grow(last)
        self._rows.values[n_rows:end] = np.transpose([changes.rows, changes.links, changes.tokens])
        self._sentences.values[n_sentences:last] = changes.sentences

    def roots(self, samplers: Samplers) -> Roots:
        n_rows, n_sentences = self._counts
        rows, links, tokens = self._rows.values[:n_rows].T.astype(np.int64)
        sentences = self._sentences.values[:n_sentences]
        check_rows(rows, n_rows, len(self._library.ids))
        check_rows(sentences, n_sentences, self._library.corpus.sentences.n_rows)
        return samplers.roots_of(as_rows(rows), links, tokens, sentences)
