"""Papers as the API shows them."""

import datetime
from collections import Counter

from p2v_stream.answers.desk import Desk, Result
from p2v_stream.answers.influence.rising import rising_papers
from p2v_stream.answers.related import Years
from p2v_stream.answers.search import search
from p2v_stream.events.ids import canonical_id
from p2v_stream.library.arrays import as_rows
from p2v_stream.library.dates import UNDATED, iso
from p2v_stream.library.recency import boosts
from p2v_stream.web.models import Author, Details, Ranked, Ranking, Riser, Risers, Summary

AUTHORS_IN_A_LIST = 5


def known(desk: Desk, papers: list[str]) -> list[str | int]:
    return [desk.library.ids.names[desk.row_of(paper, hinting=False)] for paper in papers]


def author_at(desk: Desk, row: int) -> Author:
    authors = desk.library.authors
    key = authors.keys[row]
    return Author(id=key, name=authors.names[row] or key, papers=authors.papers.length(row))


def summary(desk: Desk, row: int, most_authors: int | None = AUTHORS_IN_A_LIST) -> Summary:
    library = desk.library
    record, byline = library.catalogue[row], library.authors.of_paper[row]
    return Summary(
        id=library.ids.names[row],
        title=record.get("title"),
        authors=[author_at(desk, author) for author in byline[:most_authors]],
        n_authors=len(byline),
        published=record.get("published"),
        venue=record.get("venue"),
        citations=library.graph.live.citers.length(row),
    )


def ranking(desk: Desk, results: list[Result]) -> Ranking:
    def ranked(result: Result) -> Ranked:
        paper = summary(desk, desk.row_of(result["id"]))
        return Ranked(**dict(paper), score=result["score"], why=result.get("why", []))

    return Ranking(results=list(map(ranked, results)))


def found(desk: Desk, text: str, k: int, years: Years) -> Ranking:
    """An id that is typed into the search box finds its paper."""
    if (row := desk.library.ids.find_paper(canonical_id(text))) is not None and years == Years():
        return Ranking(results=[Ranked(**dict(summary(desk, row)), score=1)])
    return ranking(desk, search(desk, text, k, False, years))


def details(desk: Desk, paper: str) -> Details:
    library, row = desk.library, desk.row_of(paper, hinting=False)
    record, days = library.record(row), library.dates.days.values[library.graph.live.citers[row]]
    years = Counter(datetime.date.fromordinal(day).year for day in days[days != UNDATED].tolist())
    present = library.dates.span()[1]
    return Details(
        **dict(summary(desk, row, most_authors=None)),
        abstract=record.get("abstract"),
        keywords=record.get("keywords", []),
        aliases=record["aliases"],
        references=record["references"],
        citations_by_year=dict(sorted(years.items())),
        present=None if present == UNDATED else iso(present),
        vector=desk.engine.published(as_rows([row]))[0].tolist(),
        boost=boosts(library, as_rows([row]))[0],
        blank=desk.engine.blank(as_rows([row]))[0].item(),
    )


def rising(desk: Desk, k: int) -> Risers:
    found = rising_papers(desk, k)
    return Risers(results=[Riser(**dict(summary(desk, desk.row_of(r["id"]))) | r) for r in found])
