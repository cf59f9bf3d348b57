"""Papers as the API shows them."""

import datetime
from collections import Counter

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.influence.rising import rising_papers
from p2v_stream.answers.listing import Page
from p2v_stream.answers.search import search
from p2v_stream.events.ids import canonical_id
from p2v_stream.library.dates import UNDATED, iso
from p2v_stream.library.recency import boosts
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import as_rows
from p2v_stream.web.models import Author, Details, Ranked, Ranking, Riser, Risers, Summary

AUTHORS_IN_A_LIST = 5


def known(snapshot: Snapshot, papers: list[str]) -> list[str | int]:
    return [snapshot.ids.names[snapshot.row_of(paper, hinting=False)] for paper in papers]


def author_at(snapshot: Snapshot, row: int) -> Author:
    authors = snapshot.authors
    key = authors.keys[row]
    return Author(id=key, name=authors.names[row] or key, papers=authors.papers.length(row))


def summary(snapshot: Snapshot, row: int, most_authors: int | None = AUTHORS_IN_A_LIST) -> Summary:
    record, byline = snapshot.catalogue[row], snapshot.authors.of_paper[row]
    return Summary(
        id=snapshot.ids.names[row],
        title=record.get("title"),
        authors=[author_at(snapshot, author) for author in byline[:most_authors]],
        n_authors=len(byline),
        published=record.get("published"),
        venue=record.get("venue"),
        citations=snapshot.links.citers.length(row),
        metadata=record.get("metadata", {}),
    )


def ranking(snapshot: Snapshot, results: list[Result]) -> Ranking:
    def ranked(result: Result) -> Ranked:
        paper = summary(snapshot, snapshot.row_of(result["id"]))
        return Ranked(**dict(paper), score=result["score"], why=result.get("why", []))

    return Ranking(results=list(map(ranked, results)))


def found(snapshot: Snapshot, text: str, k: int, among: Filter) -> Ranking:
    """An id that is typed into the search box finds its paper."""
    if (row := snapshot.ids.find_paper(canonical_id(text))) is not None and not among:
        return Ranking(results=[Ranked(**dict(summary(snapshot, row)), score=1)])
    return ranking(snapshot, search(snapshot, text, Page(k), False, among))


def details(snapshot: Snapshot, paper: str) -> Details:
    row = snapshot.row_of(paper, hinting=False)
    record, days = snapshot.record(row), snapshot.dates.days.values[snapshot.links.citers[row]]
    years = Counter(datetime.date.fromordinal(day).year for day in days[days != UNDATED].tolist())
    present = snapshot.dates.span()[1]
    return Details(
        **dict(summary(snapshot, row, most_authors=None)),
        abstract=record.get("abstract"),
        keywords=record.get("keywords", []),
        aliases=record["aliases"],
        references=record["references"],
        citations_by_year=dict(sorted(years.items())),
        present=None if present == UNDATED else iso(present),
        vector=snapshot.model.published(as_rows([row]))[0].tolist(),
        boost=boosts(snapshot.library, as_rows([row]))[0],
        blank=snapshot.model.blank(as_rows([row]))[0].item(),
    )


def rising(snapshot: Snapshot, k: int) -> Risers:
    found = rising_papers(snapshot, k)
    return Risers(
        results=[Riser(**dict(summary(snapshot, snapshot.row_of(r["id"]))) | r) for r in found]
    )
