"""An author's papers, authors like one, and experts on a topic."""

from typing import TypedDict

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.search import on_topic
from p2v_stream.errors import NotFound, P2VError
from p2v_stream.events.names import Name, fold_name
from p2v_stream.indexes.neighbour_sums import NeighbourSums
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Rows, Weights, as_rows, best

PAPERS_ON_A_TOPIC = 200
MOST_COMPARED, PAPERS_NEAR = 100_000, 3000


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
    """

    id: str
    score: float
    name: str
    papers: int


def author_row(snapshot: Snapshot, author: str) -> int:
    """By id, or by a name that only one author has."""
    authors, folded = snapshot.authors, fold_name(author)
    if (row := authors.keys.find(author)) is not None and authors.papers.length(row):
        return row
    index = snapshot.author_names
    alike = index.holding(author) or index.block(Name.of(author))
    rows = [row for row in alike if fold_name(authors.names[row]) == folded]
    if len(rows) == 1:
        return rows[0]
    if rows:
        keys = ", ".join(repr(authors.keys[row]) for row in rows[:10])
        raise P2VError(f"{len(rows)} authors are named {author!r}. Give one's id: {keys}.")
    raise NotFound(f"No author has the id or name {author!r}.{index.hint(author)}")


def papers_by(snapshot: Snapshot, author: str, k: int | None) -> list[Result]:
    """Scored by their citations."""
    rows = as_rows(snapshot.authors.papers[author_row(snapshot, author)])
    citations = snapshot.links.citers.lengths(rows).astype(float)
    return snapshot.results(rows, citations, len(rows) if k is None else k)


def similar_authors(snapshot: Snapshot, author: str, k: int) -> list[AuthorResult]:
    """In a large library, among those who wrote the papers nearest to the author."""
    authors, row = snapshot.authors, author_row(snapshot, author)
    [vector] = snapshot.model.authors(as_rows([row]))
    if authors.keys.count > MOST_COMPARED:
        papers = snapshot.nearest.search(vector, PAPERS_NEAR + authors.papers.length(row) + k)
        rows = np.unique(authors.of_paper.items(papers))
    else:
        rows = as_rows(np.flatnonzero(authors.papers.lengths()))
    others = as_rows(rows[rows != row])
    return _results(snapshot, others, snapshot.model.authors(others) @ vector, k)


def experts(snapshot: Snapshot, topic: str, k: int, among: Filter) -> list[AuthorResult]:
    """Each paper on the topic is credited to its authors, by its match and its citations."""
    papers, match = on_topic(snapshot, topic, PAPERS_ON_A_TOPIC, among)
    bylines = snapshot.authors.of_paper
    credit = (match / match.max(initial=1e-30)) ** 2 * np.log(
        2 + snapshot.links.citers.lengths(papers)
    )
    shares = credit / np.sqrt(np.maximum(bylines.lengths(papers), 1))
    credited = NeighbourSums(bylines, papers, shares)
    return _results(snapshot, credited.rows, credited.sums(credited.rows), k)


def _results(snapshot: Snapshot, rows: Rows, scores: Weights, k: int) -> list[AuthorResult]:
    authors, chosen = snapshot.authors, best(scores, k)
    return [
        AuthorResult(
            id=authors.keys[row],
            score=round(score, 6),
            name=authors.names[row],
            papers=authors.papers.length(row),
        )
        for row, score in zip(rows[chosen].tolist(), scores[chosen].tolist(), strict=True)
    ]
