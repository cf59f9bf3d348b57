"""Authors as the API shows them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from p2v_stream.answers.authors import AuthorResult, author_row, similar_authors
from p2v_stream.answers.people.disambiguation import disambiguate
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows, best
from p2v_stream.web.models import AuthorRanking, People, Person, Profile, RankedAuthor, Summary
from p2v_stream.web.papers import author_at, summary

COLLEAGUES, PAPERS_OF_A_PERSON = 10, 3


def profile(snapshot: Snapshot, author: str, k: int) -> Profile:
    authors, row = snapshot.authors, author_row(snapshot, author)
    papers = as_rows(authors.papers[row])
    bylines = authors.of_paper.items(papers)
    others, shared = np.unique(bylines[bylines != row], return_counts=True)
    return Profile(
        **dict(author_at(snapshot, row)),
        citations=int(snapshot.links.citers.lengths(papers).sum()),
        most_cited=_most_cited(snapshot, papers, k),
        coauthors=_scored(snapshot, others, shared, COLLEAGUES),
        similar=ranked(similar_authors(snapshot, authors.keys[row], COLLEAGUES)),
    )


def people(snapshot: Snapshot, name: str) -> People:
    def shown(person: Mapping[str, Any]) -> Person:
        papers = as_rows(list(map(snapshot.row_of, person["papers"])))
        return Person(**person, most_cited=_most_cited(snapshot, papers, PAPERS_OF_A_PERSON))

    return People(name=name, people=list(map(shown, disambiguate(snapshot, name))))


def ranked(results: Iterable[AuthorResult]) -> list[RankedAuthor]:
    return [RankedAuthor(**r | {"name": r["name"] or r["id"]}) for r in results]


def named(snapshot: Snapshot, name: str, k: int) -> AuthorRanking:
    rows = as_rows(snapshot.author_names.holding(name))
    return AuthorRanking(results=_scored(snapshot, rows, snapshot.authors.papers.lengths(rows), k))


def _most_cited(snapshot: Snapshot, papers: Rows, k: int) -> list[Summary]:
    citations = snapshot.links.citers.lengths(papers).astype(float)
    return [summary(snapshot, paper) for paper in papers[best(citations, k)].tolist()]


def _scored(snapshot: Snapshot, rows: Rows, counts: np.ndarray, k: int) -> list[RankedAuthor]:
    return [
        RankedAuthor(**dict(author_at(snapshot, int(rows[at]))), score=int(counts[at]))
        for at in best(np.where(counts > 0, counts, -np.inf), k)
    ]
