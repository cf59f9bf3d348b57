"""The log-odds that two groups of signatures are one person's."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from p2v_stream.answers.people.signatures import Signature
from p2v_stream.events.names import fold_name
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.indexes.neighbour_sums import look_up
from p2v_stream.library.library import Library
from p2v_stream.library.term_statistics import counts_of, idf
from p2v_stream.model.model import Model
from p2v_stream.storage._ragged import Ragged
from p2v_stream.storage.arrays import Rows, Weights, as_rows

# One set for every library: a logistic regression on the pairs of groups met while grouping half of
# AMiner's labelled names (Tang et al. 2012), and hep-th's as given, cut to initials, and mixed.
BIAS = -1.82
WEIGHTS = {
    "coauthors": 0.99,
    "coauthor_initials": 1.83,
    "circle": 1.96,
    "text": 5.63,
    "venue": 2.12,
    "references": 0.68,
    "vector": 2.5,
    "common_name": -0.68,
    "teams": -0.92,
}
# A group's mean subject is brought only part of the way to unit length. All the way, any two large
# groups look like the library and so like each other; not at all, a broad career matches nothing.
FOCUS = 0.4
TINY = 1e-12
RARE = 0.3  # namesakes, below which a shared co-author settles the matter
MOST_COAUTHORS = 30  # of a paper; the rarest stand for the rest
MOST_PAPERS = 50  # of a co-author, that are searched for a circle
LARGE_TEAM = 8
ONE_BEARER = 0.01  # a name can be no rarer than its one owner makes it


class SignatureFeatures:
    """What is known of each signature, as a row of each table."""

    def __init__(self, model: Model, index: AuthorNameIndex, signatures: list[Signature]) -> None:
        library, n = model.library, len(signatures)
        papers = as_rows([s.paper for s in signatures])
        self._spellings = _codes([s.id or (s.author, s.name.mark) for s in signatures])
        self._ids = np.array([bool(s.id) or s.name.mark.isdigit() for s in signatures])
        self._places, self._coauthors, self._namesakes = _coauthors(library, index, signatures)
        rows, columns = np.unique(self._coauthors, return_inverse=True)
        telling = 1 / np.sqrt(1 + 3 * self._namesakes)
        coauthors = _table(n, self._places, columns, telling)
        names = [index.name(row) for row in rows.tolist()]
        blocks = _codes([name.block for name in names])[columns]
        by_block = index.block_weights(names)
        venues = [fold_name(s.venue) for s in signatures]
        self.company = {
            "coauthors": coauthors,
            "coauthor_initials": _table(n, self._places, blocks, by_block[columns]),
            "circle": _unit(coauthors @ _circles(library, index, as_rows(rows), papers)),
        }
        self.subject = {
            "text": _text(library, papers),
            "venue": _table(n, np.arange(n), _codes(venues), np.array([*map(bool, venues)])),
            "references": _references(library, papers),
        }
        self.vectors = model.published(papers)
        self.teams = np.minimum(library.authors.of_paper.lengths(papers), LARGE_TEAM)
        self.bearers = index.bearers([s.name for s in signatures])
        is_rare = {name: index.is_rare(name) for name in {s.name for s in signatures}}
        self.is_rare = np.array([is_rare[s.name] for s in signatures])

    def certain_groups(self) -> Rows:
        """Signatures with one id, or with one spelling and a rare co-author in common."""
        n, rare = len(self._spellings), self._namesakes < RARE
        places = np.concatenate([self._places[rare], np.flatnonzero(self._ids)])
        company = np.concatenate([self._coauthors[rare], np.zeros(self._ids.sum(), np.int32)])
        ties = self._spellings[places].astype(np.int64) << 32 | company
        ends = n + np.unique(ties, return_inverse=True)[1]
        graph = csr_array((np.ones(len(ends)), (places, ends)), shape=(n + len(ends),) * 2)
        return _codes(connected_components(graph, directed=False)[1][:n].tolist())


class GroupFeatures:
    """The evidence averaged over each group."""

    def __init__(self, evidence: SignatureFeatures, labels: Rows) -> None:
        self.sizes = np.bincount(labels)
        mean = _table(len(self.sizes), labels, np.arange(len(labels)), 1 / self.sizes[labels])
        self._tables = {name: _unit(mean @ table) for name, table in evidence.company.items()}
        for name, table in evidence.subject.items():
            self._tables[name] = _unit(mean @ table, FOCUS)
        vectors = mean @ evidence.vectors
        self.vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(TINY) ** FOCUS
        self._teams = np.log(mean @ evidence.teams, dtype=np.float32)
        bearers = np.full(len(self.sizes), np.inf)
        np.minimum.at(bearers, labels, evidence.bearers)
        self._commonness = np.log(ONE_BEARER + bearers, dtype=np.float32)

    def features(self, ours: Rows, theirs: Rows) -> Iterator[tuple[str, NDArray[Any]]]:
        """Each of shape (len(ours), len(theirs))."""
        related = np.zeros((len(ours), len(theirs)), bool)
        are_all = all(np.array_equal(some, np.arange(len(self.sizes))) for some in (ours, theirs))
        for name, table in self._tables.items():
            left, right = (table, table) if are_all else (table[ours], table[theirs])
            shared = (left @ right.T).toarray()
            related |= shared > 0
            yield name, np.sqrt(shared)  # a first match tells the most
        # Papers of which the model knows little all get one vector, so alone it cannot join any.
        likeness = self.vectors[ours] @ self.vectors[theirs].T
        yield "vector", np.where(related, likeness, np.minimum(likeness, 0))
        yield "common_name", np.maximum.outer(self._commonness[ours], self._commonness[theirs])
        # The more co-authors two groups have, the more one person's would share.
        yield "teams", np.add.outer(self._teams[ours], self._teams[theirs])

    def odds(self, ours: Rows, theirs: Rows) -> NDArray[np.float32]:
        total = np.full((len(ours), len(theirs)), BIAS, np.float32)
        for name, feature in self.features(ours, theirs):
            total += WEIGHTS[name] * feature
        return total


def _coauthors(
    library: Library, index: AuthorNameIndex, signatures: list[Signature]
) -> tuple[Rows, Rows, Weights]:
    """For each co-author of each signature: its place, their row, and their namesakes."""
    bylines = library.authors.of_paper
    papers, paper_of = np.unique([s.paper for s in signatures], return_inverse=True)
    everyone = np.unique(bylines.items(as_rows(papers)))
    everyone = as_rows(np.setdiff1d(everyone, [s.author for s in signatures]))
    namesakes = index.namesakes(everyone)
    order = np.argsort(namesakes, kind="stable")
    ranks = order.argsort() + 1
    # Ranks count from 1, as the name's own authors get 0.
    found = (look_up(everyone, ranks, as_rows(bylines[paper])) for paper in papers.tolist())
    rarest = [np.sort(byline[byline > 0])[:MOST_COAUTHORS] - 1 for byline in found]
    chosen = [rarest[at] for at in paper_of]
    places = np.repeat(np.arange(len(chosen)), [*map(len, chosen)])
    picked = order[np.concatenate(chosen)]
    return as_rows(places), everyone[picked], namesakes[picked]


def _circles(library: Library, index: AuthorNameIndex, coauthors: Rows, own: Rows) -> csr_array:
    """Each co-author with those that they write with on papers that are not the name's."""
    authors, n = library.authors, len(coauthors)
    papers, owners = authors.papers.items(coauthors), authors.papers.owners(coauthors)
    kept = ~np.isin(papers, own) & (authors.of_paper.lengths(papers) <= MOST_COAUTHORS)
    papers, owners = papers[kept], owners[kept]
    recent = np.searchsorted(owners, owners, side="right") - np.arange(len(owners)) <= MOST_PAPERS
    papers, owners = papers[recent], owners[recent]
    places = np.concatenate([owners[authors.of_paper.owners(papers)], np.arange(n)])
    met = np.concatenate([authors.of_paper.items(papers), coauthors])
    rows, columns = np.unique(met, return_inverse=True)
    telling = 1 / (1 + 10 * index.namesakes(as_rows(rows)))
    circles = _table(n, places, columns, np.ones(len(met)))  # each counts once, however often met
    circles.data = telling[circles.indices].astype(np.float32)
    return _scaled(_unit(circles), telling[columns[len(met) - n :]])


def _text(library: Library, papers: Rows) -> csr_array:
    counts = counts_of(library.corpus, library.corpus.tokens.items(papers))
    return _by_idf(library, library.corpus.tokens, papers, counts)


def _references(library: Library, papers: Rows) -> csr_array:
    links = library.graph.live
    citations = links.citers.lengths(links.references.items(papers))
    return _by_idf(library, links.references, papers, 1 + citations)


def _by_idf(library: Library, lists: Ragged, papers: Rows, counts: NDArray[Any]) -> csr_array:
    columns = np.unique(lists.items(papers), return_inverse=True)[1]
    weights = idf(counts, library.ids.n_papers)
    return _unit(_table(len(papers), lists.owners(papers), columns, weights))


def _table(n: int, rows: NDArray[Any], columns: NDArray[Any], values: NDArray[Any]) -> csr_array:
    shape = n, int(columns.max()) + 1 if len(columns) else 0
    return csr_array((values.astype(np.float32), (rows, columns)), shape=shape)


def _unit(table: csr_array, power: float = 1) -> csr_array:
    rows = np.repeat(np.arange(table.shape[0]), np.diff(table.indptr))
    lengths = np.sqrt(np.bincount(rows, table.data**2, table.shape[0]))
    return _scaled(table, lengths.clip(TINY) ** -power)


def _scaled(table: csr_array, factors: NDArray[Any]) -> csr_array:
    """In place, which on a small table is many times quicker than a product."""
    table.data *= np.repeat(factors.astype(np.float32), np.diff(table.indptr))
    return table


def _codes(keys: Sequence[Hashable]) -> Rows:
    seen: dict[Hashable, int] = {}
    return as_rows([seen.setdefault(key, len(seen)) for key in keys])
