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
from p2v_stream.storage.arrays import Counts, Rows, Weights, as_rows, best

AuthorSort = Literal["relevance", "papers", "citations", "name"]

NAMES_SPLIT = 12  # of a list, whichever page is asked for
QUICK_SIGNATURES = 400  # a name with more is not split for a list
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
    """Those who made some signatures. Each signature is an author, a paper and a weight.

    A person's score is the sum of their weights or, with `averaged`, their mean of those values.
    Splitting a name is slow, so spellings are joined by name until they come near the page.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        authors: Rows,
        papers: Rows,
        weights: Weights,
        averaged: Weights | None = None,
    ) -> None:
        order = np.lexsort((papers, authors, -weights))
        self._snapshot, self._averaged = snapshot, None if averaged is None else averaged[order]
        self._authors, self._papers, self._weights = authors[order], papers[order], weights[order]
        self._blocks, self._labels = _by_name(snapshot, self._authors, self._weights)
        self._is_unsplit = np.bincount(self._blocks) > 1
        totals = np.where(self._is_unsplit, np.bincount(self._blocks, self._weights), -np.inf)
        self._split(best(totals, NAMES_SPLIT))

    def listed(
        self, page: AuthorPage, most: int | None = None, on_topic: bool = False
    ) -> Listing[AuthorResult]:
        """One page of those with the `most` highest scores."""
        end, total = page.offset + page.k, len(self._firsts[:most])
        if self._averaged is None and page.sort != "name":
            self._split_the_leaders(page.sort, end)
        scores = self._sums("relevance", self._labels)
        if self._averaged is not None:
            scores = np.bincount(self._labels, self._averaged) / np.bincount(self._labels)
        ranked = np.lexsort((self._firsts, -scores))[:most]
        ranked = ranked[np.argsort(self._keys(ranked, page.sort), kind="stable")]
        results = []
        for at in ranked[page.offset : end].tolist():
            result = self._described(at, float(scores[at]))
            if on_topic:
                result["papers_on_topic"] = int(np.count_nonzero(self._labels == at))
            results.append(result)
        # Every page but the last gives one total, however many more names it has split.
        return Listing(results, total if end < total else len(ranked))

    def _split_the_leaders(self, sort: AuthorSort, n_people: int) -> None:
        """Until no name that is left could hide one of the first people."""
        while True:
            hidden, n_blocks = self._is_unsplit[self._blocks], len(self._is_unsplit)
            units = np.where(hidden, self._blocks, n_blocks + self._labels)
            _, firsts, units = np.unique(units, return_index=True, return_inverse=True)
            order = np.lexsort((firsts, -self._sums("relevance", units), -self._sums(sort, units)))
            leaders = firsts[order[:n_people]]
            if not hidden[leaders].any():
                return
            self._split(self._blocks[leaders[hidden[leaders]]])

    def _split(self, blocks: Rows) -> None:
        pairs, label = _pairs(self._authors, self._papers), len(self._labels)
        for block in blocks.tolist():
            own = np.flatnonzero(self._blocks == block)
            author = int(self._authors[own[0]])
            for person in people_beside(self._snapshot, author, QUICK_SIGNATURES) or ():
                self._labels[own[np.isin(pairs[own], _pairs(person.authors, person.papers))]] = (
                    label
                )
                label += 1
        self._is_unsplit[blocks] = False
        # A person is known by their weightiest signature.
        _, self._firsts, labels = np.unique(self._labels, return_index=True, return_inverse=True)
        self._labels = as_rows(labels)

    def _sums(self, sort: AuthorSort, labels: np.ndarray) -> Weights:
        if sort == "citations":
            citations = self._snapshot.links.citers.lengths(self._papers)
            return np.bincount(labels, citations).astype(float)
        return np.bincount(labels, None if sort == "papers" else self._weights).astype(float)

    def _keys(self, people: np.ndarray, sort: AuthorSort) -> np.ndarray:
        """The lowest is first."""
        if sort == "name":
            index, rows = self._snapshot.author_names, self._authors[self._firsts[people]].tolist()
            names = (" ".join([f"{index.family(row)} ", *index.name(row).given]) for row in rows)
            return np.array([*names], object)
        if sort == "relevance":
            return np.zeros(len(people))
        return -self._sums(sort, self._labels).take(people)

    def _described(self, at: int, score: float) -> AuthorResult:
        snapshot, first = self._snapshot, self._firsts[at]
        author, paper = int(self._authors[first]), int(self._papers[first])
        if people := people_beside(snapshot, author, QUICK_SIGNATURES):
            person = next(one for one in people if one.has_signed(author, paper))
            return described(snapshot, person, score)
        rows = np.unique(self._authors[self._labels == at]).tolist()
        whole = Identity.of_all(Identity.of_author(snapshot, row) for row in rows)
        # The name may be several people's, so the address must be of the one in this list.
        address = {"id": snapshot.authors.keys[author], "paper": snapshot.ids.names[paper]}
        return cast(AuthorResult, described(snapshot, whole, score) | address)


def described(snapshot: Snapshot, person: Identity, score: float) -> AuthorResult:
    author, paper = person.address(snapshot)
    return AuthorResult(
        id=snapshot.authors.keys[author],
        score=round(score, 6),
        name=person.spellings(snapshot)[0],
        papers=len(person.papers),
        paper=snapshot.ids.names[paper],
    )


def _by_name(snapshot: Snapshot, authors: Rows, weights: Weights) -> tuple[Rows, Rows]:
    """For each signature, one number for its initial and surname, and one for names that fit."""
    index, (rows, places) = snapshot.author_names, np.unique(authors, return_inverse=True)
    alike = defaultdict(list)
    for at in np.argsort(-np.bincount(places, weights), kind="stable")[
        :SPELLINGS_COMPARED
    ].tolist():
        if (name := index.name(int(rows[at]))).surname:
            alike[name.block].append(at)
    blocks, leaders = np.arange(len(rows)), np.arange(len(rows))
    for block in alike.values():
        blocks[block] = block[0]
        for group in _fitting(index, rows, block[:MOST_OF_A_SURNAME]):
            leaders[group] = group[0]
    return as_rows(blocks[places]), as_rows(leaders[places])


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
