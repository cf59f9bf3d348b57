"""What links, authors and words say about candidates. No cost depends on the library's size."""

import numpy as np

from p2v_stream.indexes.neighbour_sums import NeighbourSums, look_up
from p2v_stream.indexes.terms import occurrences, pivoted, typical
from p2v_stream.library.library import Library
from p2v_stream.library.term_statistics import counts_of, idf
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows

MOST_TOKENS = 300  # of each text that is compared


class LinkEvidence:
    """What the citation graph says about papers that go with the seeds."""

    def __init__(self, snapshot: Snapshot, seeds: Rows) -> None:
        self._snapshot, self._seeds, self._links = snapshot, seeds, snapshot.links
        references, citers = self._links.sides
        citing, cited = citers.items(seeds), references.items(seeds)
        # Each seed's share is scaled as in a cosine, so a famous seed does not drown the others.
        weights = (
            snapshot.citations.recency(citing)
            / np.sqrt(1 + snapshot.citations.of(seeds))[citers.owners(seeds)]
        )
        self.cocited = NeighbourSums(references, citing, weights)
        weights = 1 / np.sqrt(1 + references.lengths(seeds))[references.owners(seeds)]
        self.coupled = NeighbourSums(citers, cited, weights)
        self.citing, self.cited = NeighbourSums(citers, seeds), NeighbourSums(references, seeds)

    def candidates(self, count: int) -> list[Rows]:
        return [sums.top(count) for sums in (self.cocited, self.coupled, self.citing, self.cited)]

    def features(self, rows: Rows) -> dict[str, Weights]:
        sums = {
            "cocited": self.cocited.sums(rows) / np.sqrt(1 + self._snapshot.citations.of(rows)),
            "coupled": self.coupled.sums(rows) / np.sqrt(1 + self._links.references.lengths(rows)),
            "linked": self.citing.sums(rows) + self.cited.sums(rows),
        }
        return {name: values / max(len(self._seeds), 1) for name, values in sums.items()}


class AuthorEvidence:
    """The papers of some authors."""

    def __init__(self, library: Library, authors: Rows) -> None:
        self._authors = library.authors
        self.papers = NeighbourSums(self._authors.papers, as_rows(np.unique(authors)))

    def features(self, rows: Rows, leaders: Rows) -> dict[str, Weights]:
        """`leaders` are the papers most like the query."""
        papers, bylines = self._authors.papers, self._authors.of_paper
        output = np.zeros(len(rows), np.int64)
        np.maximum.at(output, bylines.owners(rows), papers.lengths(bylines.items(rows)))
        # None grows with the length of a byline, which may be thousands.
        shared = NeighbourSums(papers, bylines.items(leaders)).counts(rows).clip(max=len(leaders))
        return {
            "shared_author": self.papers.counts(rows).clip(max=1),
            "leaders_authors": np.log1p(shared),
            "prolific_author": np.log1p(output),
        }


def nearest(snapshot: Snapshot, query: Vectors, k: int, allowed: Mask | None = None) -> Rows:
    """Candidates by cosine, which the caller ranks. Nothing is near to the zero vector."""
    return snapshot.nearest.candidates(query, k, allowed) if query.any() else as_rows([])


def text_likeness(library: Library, seeds: Rows, rows: Rows) -> Weights:
    """TF-IDF between the seeds' text and each row's. It reads those texts, and needs no index."""
    corpus = library.corpus
    texts, tokens = occurrences(corpus, as_rows(np.concatenate([seeds, rows])), MOST_TOKENS)
    texts = np.maximum(texts - len(seeds) + 1, 0)  # the seeds are one text, the first
    # In order of token, which makes the look-ups below several times quicker.
    pairs, counts = np.unique(tokens.astype(np.int64) << 32 | texts, return_counts=True)
    tokens, texts = as_rows(pairs >> 32), as_rows(pairs & 0xFFFFFFFF)
    seen = counts_of(corpus, tokens)
    weights = (1 + np.log(counts)) * idf(seen, corpus.tokens.total + corpus.sentences.total)
    lengths = np.sqrt(np.bincount(texts, weights**2, len(rows) + 1))
    query = look_up(tokens[texts == 0], weights[texts == 0] / (lengths[0] or 1), tokens)
    products = np.bincount(texts, weights * query, len(rows) + 1)
    return products[1:] / pivoted(lengths[1:], typical(lengths[1:]))
