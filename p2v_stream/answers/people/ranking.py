"""Lists of authors in which a person stands once, however they spell their name."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NotRequired, TypedDict, cast, get_args

import numpy as np

from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.people.identity import Identity, people_beside
from p2v_stream.errors import P2VError
from p2v_stream.indexes.author_names import AuthorNameIndex
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Counts, Rows, Weights, as_rows

AuthorSort = Literal["relevance", "papers", "citations", "name"]

# Splitting a name into people is slow, so only a list's leading names are, and no very common one.
NAMES_SPLIT, QUICK_SIGNATURES = 12, 400
SPELLINGS_COMPARED, MOST_OF_A_SURNAME = 5000, 100


class AuthorResult(TypedDict):
    """One entry of a ranking of authors.

    Attributes
    ----------
    id, name
        The author's id, which is the folded name where no record gives one, and the name.
    score
        Higher is better.
    papers
        How many of the library's papers are the author's.
    paper
        The id of one of them, which tells this person from others of the name.
    papers_on_topic
        For an expert, how many of them are on the topic.
    """

    id: str
    score: float
    name: str
    papers: int
    papers_on_topic: NotRequired[int]
    paper: str


@dataclass(frozen=True)
class AuthorPage:
    """The `k` people after the first `offset`."""

    k: int = 10
    offset: int = 0
    sort: AuthorSort = "relevance"

    def __post_init__(self) -> None:
        Page(self.k, self.offset)  # for its checks
        if self.sort not in get_args(AuthorSort):
            raise P2VError(f"{self.sort!r} is not one of {', '.join(get_args(AuthorSort))}.")


class People:
    """Those who made some signatures. Each signature is an author, a paper and a weight."""

    def __init__(self, snapshot: Snapshot, authors: Rows, papers: Rows, weights: Weights) -> None:
        order = np.lexsort((papers, authors, -weights))
        self._snapshot, self._order = snapshot, order
        self._authors, self._papers = authors[order], papers[order]
        labels = _labels(snapshot, self._authors, self._papers, weights[order])
        # A person is known by their weightiest signature.
        _, self._firsts, self._labels = np.unique(labels, return_index=True, return_inverse=True)
        self.counts: Counts = np.bincount(self._labels)
        self.sums: Weights = np.bincount(self._labels, weights[order]).astype(float)

    def means(self, values: Weights) -> Weights:
        """Each person's mean of a value that each signature has."""
        return np.bincount(self._labels, values[self._order]) / self.counts

    def listed(
        self, scores: Weights, page: AuthorPage, most: int | None = None, on_topic: bool = False
    ) -> Listing[AuthorResult]:
        """One page of those with the `most` highest scores."""
        ranked = np.lexsort((self._firsts, -scores))[:most]
        ranked = ranked[np.argsort(self._keys(ranked, page.sort), kind="stable")]
        results = []
        for at in ranked[page.offset : page.offset + page.k].tolist():
            person, result = self._described(at, float(scores[at]))
            if on_topic:  # the label may also cover a namesake's papers
                result["papers_on_topic"] = int(np.isin(person.papers, self._papers).sum())
            results.append(result)
        return Listing(results, len(ranked))

    def _keys(self, people: np.ndarray, sort: AuthorSort) -> np.ndarray:
        """The lowest is first."""
        if sort == "name":
            names = map(
                self._snapshot.author_names.name, self._authors[self._firsts[people]].tolist()
            )
            return np.array([" ".join([f"{name.surname} ", *name.given]) for name in names], object)
        if sort == "citations":
            citations = self._snapshot.links.citers.lengths(self._papers)
            return -np.bincount(self._labels, citations).take(people)
        return -self.counts[people] if sort == "papers" else np.zeros(len(people))

    def _described(self, at: int, score: float) -> tuple[Identity, AuthorResult]:
        snapshot, first = self._snapshot, self._firsts[at]
        author, paper = int(self._authors[first]), int(self._papers[first])
        if people := people_beside(snapshot, author, QUICK_SIGNATURES):
            person = next(one for one in people if one.has_signed(author, paper))
            return person, described(snapshot, person, score)
        rows = np.unique(self._authors[self._labels == at]).tolist()
        whole = Identity.of_all(Identity.of_author(snapshot, row) for row in rows)
        # The name may be several people's, so the address must be of the one in this list.
        address = {"id": snapshot.authors.keys[author], "paper": snapshot.ids.names[paper]}
        return whole, cast(AuthorResult, described(snapshot, whole, score) | address)


def described(snapshot: Snapshot, person: Identity, score: float) -> AuthorResult:
    author, paper = person.address(snapshot)
    return AuthorResult(
        id=snapshot.authors.keys[author],
        score=round(score, 6),
        name=person.spellings(snapshot)[0],
        papers=len(person.papers),
        paper=snapshot.ids.names[paper],
    )


def _labels(snapshot: Snapshot, authors: Rows, papers: Rows, weights: Weights) -> Rows:
    """One number for all of a person's signatures."""
    index, (rows, places) = snapshot.author_names, np.unique(authors, return_inverse=True)
    totals = np.bincount(places, weights)
    blocks = defaultdict(list)
    for at in np.argsort(-totals, kind="stable")[:SPELLINGS_COMPARED].tolist():
        if (name := index.name(int(rows[at]))).surname:
            blocks[name.block].append(at)
    leaders = np.arange(len(rows))
    for block in blocks.values():
        for group in _fitting(index, rows, block[:MOST_OF_A_SURNAME]):
            leaders[group] = group[0]
    labels, label = leaders[places], len(rows)
    for block in sorted(blocks.values(), key=lambda some: -totals[some].sum())[:NAMES_SPLIT]:
        own = np.flatnonzero(np.isin(places, block))
        for person in people_beside(snapshot, int(rows[block[0]]), QUICK_SIGNATURES) or ():
            is_theirs = np.isin(
                _pairs(authors[own], papers[own]), _pairs(person.authors, person.papers)
            )
            labels[own[is_theirs]], label = label, label + 1
    return as_rows(labels)


def _fitting(index: AuthorNameIndex, rows: Rows, places: list[int]) -> list[list[int]]:
    """Each spelling, the weightiest first, joins the first group whose every spelling it fits."""
    names = {at: index.name(int(rows[at])) for at in places}
    with_id = {at for at in places if len(places) > 1 and index.has_id(int(rows[at]))}
    groups: list[list[int]] = []
    for at in places:
        for group in groups:
            if all(names[at].fits(names[o]) and not {at, o} <= with_id for o in group):
                group.append(at)
                break
        else:
            groups.append([at])
    return groups


def _pairs(authors: Rows, papers: Rows) -> Counts:
    return authors.astype(np.int64) << 32 | papers
