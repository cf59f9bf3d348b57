"""What a batch of deltas did to a library."""

from dataclasses import dataclass

import numpy as np

from p2v_stream.library.authors import Authors
from p2v_stream.library.corpus import Corpus
from p2v_stream.library.graph import Graph
from p2v_stream.library.ids import Ids, Status
from p2v_stream.library.sentences import Sentences
from p2v_stream.storage.arrays import Counts, Rows, as_rows


@dataclass
class Changes:
    """For the model, the indexes and the publisher."""

    arrived: Rows  # rows that became papers
    corrected: Rows  # other papers whose text, authors or references changed
    rewritten: Rows  # other papers whose record changed in any field
    removed: Rows  # rows that were deleted, merged into another, or left bare by an unmerge
    rows: Rows  # rows whose links or text changed
    links: Counts  # for each of `rows`, how many links it gained or lost
    tokens: Counts  # for each of `rows`, how many tokens were replaced
    words: Rows  # words whose count changed
    sentences: Rows  # those added, moved or dropped
    reused_rows: Rows  # those that went to another id
    reused_words: Rows
    authors_shrunk: list[str]  # the keys of those who lost a paper, and may be gone or respelt
    renamed: set[str]  # ids that now reach another paper, or none
    clashes: list[str]  # sentences on ids that were not taken as given


class ChangeLog:
    """Gathers what the library and its parts note during a batch."""

    def __init__(
        self, ids: Ids, graph: Graph, corpus: Corpus, sentences: Sentences, authors: Authors
    ) -> None:
        self._ids, self._graph, self._corpus = ids, graph, corpus
        self._sentences, self._authors = sentences, authors
        self.arrived: dict[int, None] = {}  # in order
        self.corrected: set[int] = set()
        self.rewritten: set[int] = set()
        self.removed: set[int] = set()
        self.renamed: set[str] = set()
        self.with_new_id: set[int] = set()
        self.clashes: list[str] = []

    def take(self) -> Changes:
        """Ends the batch."""
        ids, graph = self._ids, self._graph
        tokens = self._corpus.changed
        ends, gained_or_lost = np.unique(as_rows(graph.changed), return_counts=True)
        words, reused_words = self._corpus.recount()
        written = as_rows(list(tokens))
        rows = np.union1d(ends, written)
        n_links, n_tokens = np.zeros((2, len(rows)), np.int64)
        n_links[rows.searchsorted(ends)] = gained_or_lost
        n_tokens[rows.searchsorted(written)] = list(tokens.values())
        corrected = self.corrected.union(tokens, graph.citing_changed) - self.arrived.keys()
        rewritten = self.rewritten - self.arrived.keys()
        while ids.implied:
            self.renamed.add(ids.implied.pop())
        while self.with_new_id:
            self.renamed.update(ids.aliases.of(self.with_new_id.pop()))
        changes = Changes(
            arrived=ids.having(Status.PAPER, as_rows(list(self.arrived))),
            corrected=ids.having(Status.PAPER, as_rows(sorted(corrected))),
            rewritten=ids.having(Status.PAPER, as_rows(sorted(rewritten))),
            removed=as_rows(sorted(self.removed)),
            rows=as_rows(rows),
            links=n_links,
            tokens=n_tokens,
            words=words,
            sentences=self._sentences.take_changed(),
            reused_rows=ids.take_reused(),
            reused_words=reused_words,
            authors_shrunk=self._authors.sweep(),
            renamed=self.renamed,
            clashes=self.clashes,
        )
        for noted in (graph.changed, tokens, graph.citing_changed, self.corrected, self.removed):
            noted.clear()
        self.arrived, self.rewritten, self.renamed, self.clashes = {}, set(), set(), []
        return changes
