"""Authors as the API shows them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from p2v_stream.answers.authors import AuthorResult, author_row, similar_authors
from p2v_stream.answers.desk import Desk
from p2v_stream.answers.people.disambiguation import disambiguate
from p2v_stream.library.arrays import Rows, as_rows, best
from p2v_stream.web.models import AuthorRanking, People, Person, Profile, RankedAuthor, Summary
from p2v_stream.web.papers import author_at, summary

COLLEAGUES, PAPERS_OF_A_PERSON = 10, 3


def profile(desk: Desk, author: str, k: int) -> Profile:
    authors, row = desk.library.authors, author_row(desk, author)
    papers = as_rows(authors.papers[row])
    bylines = authors.of_paper.items(papers)
    others, shared = np.unique(bylines[bylines != row], return_counts=True)
    return Profile(
        **dict(author_at(desk, row)),
        citations=int(desk.library.graph.live.citers.lengths(papers).sum()),
        most_cited=_most_cited(desk, papers, k),
        coauthors=_scored(desk, others, shared, COLLEAGUES),
        similar=ranked(similar_authors(desk, authors.keys[row], COLLEAGUES)),
    )


def people(desk: Desk, name: str) -> People:
    def shown(person: Mapping[str, Any]) -> Person:
        papers = as_rows(list(map(desk.row_of, person["papers"])))
        return Person(**person, most_cited=_most_cited(desk, papers, PAPERS_OF_A_PERSON))

    return People(name=name, people=list(map(shown, disambiguate(desk, name))))


def ranked(results: Iterable[AuthorResult]) -> list[RankedAuthor]:
    return [RankedAuthor(**r | {"name": r["name"] or r["id"]}) for r in results]


def named(desk: Desk, name: str, k: int) -> AuthorRanking:
    rows = as_rows(desk.current_roll().holding(name))
    return AuthorRanking(results=_scored(desk, rows, desk.library.authors.papers.lengths(rows), k))


def _most_cited(desk: Desk, papers: Rows, k: int) -> list[Summary]:
    citations = desk.library.graph.live.citers.lengths(papers).astype(float)
    return [summary(desk, paper) for paper in papers[best(citations, k)].tolist()]


def _scored(desk: Desk, rows: Rows, counts: np.ndarray, k: int) -> list[RankedAuthor]:
    return [
        RankedAuthor(**dict(author_at(desk, int(rows[at]))), score=int(counts[at]))
        for at in best(np.where(counts > 0, counts, -np.inf), k)
    ]
