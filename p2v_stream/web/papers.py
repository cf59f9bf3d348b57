"""Papers as the API shows them."""

import datetime
from collections import Counter
from collections.abc import Mapping
from typing import Any

from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.links import links_of
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.references import references
from p2v_stream.events.plain_names import plain_name
from p2v_stream.library.dates import UNDATED, iso
from p2v_stream.library.ids import Status
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows
from p2v_stream.web.models import Author, Citations, Details, Link, Linked, Ranked, Ranking, Summary

AUTHORS_IN_A_LIST, SENTENCES_SHOWN = 5, 3

_UNKNOWN: dict[str, Any] = {
    "authors": [],
    "n_authors": 0,
    "published": None,
    "venue": None,
    "metadata": {},
    "links": [],
    "in_library": False,
}


def known(snapshot: Snapshot, papers: list[str]) -> list[str | int]:
    return [snapshot.ids.names[snapshot.row_of(paper, hinting=False)] for paper in papers]


def author_at(snapshot: Snapshot, row: int, paper: int) -> Author:
    authors, key = snapshot.authors, snapshot.authors.keys[row]
    return Author(
        id=key,
        name=plain_name(authors.names[row]) or key,
        papers=authors.papers.length(row),
        paper=snapshot.ids.names[paper],
    )


def summary(snapshot: Snapshot, row: int, most_authors: int | None = AUTHORS_IN_A_LIST) -> Summary:
    record, byline = snapshot.catalogue[row], snapshot.authors.of_paper[row]
    return Summary(
        id=snapshot.ids.names[row],
        title=record.get("title"),
        authors=[author_at(snapshot, author, row) for author in byline[:most_authors]],
        n_authors=len(byline),
        published=record.get("published"),
        venue=record.get("venue"),
        citations=snapshot.links.citers.length(row),
        metadata=record.get("metadata", {}),
        links=[Link(name=n, url=url) for n, url in links_of(snapshot.ids.all_names(row)).items()],
        in_library=snapshot.ids.status[row] == Status.PAPER,
    )


def ranked(snapshot: Snapshot, result: Mapping[str, Any]) -> Ranked:
    """A work that is only cited has the result's title, and may have no row."""
    if (row := snapshot.ids.find(result["id"])) is None:
        fields = _UNKNOWN | {"id": result["id"], "citations": result["score"]}
    else:
        fields = dict(summary(snapshot, row))
    own = {"title": result["title"], "score": result["score"], "why": result.get("why", [])}
    return Ranked(**fields | own)


def ranking(snapshot: Snapshot, found: Listing[Any]) -> Ranking:
    results = [ranked(snapshot, result) for result in found]
    return Ranking(results=results, **vars(found))


def citations(snapshot: Snapshot, found: Listing[Any], row: int, is_citing: bool) -> Citations:
    """The works at the other end of a paper's links, with the sentences that make each link."""

    def linked(result: Mapping[str, Any]) -> Linked:
        said = []
        if (other := snapshot.ids.find(result["id"])) is not None:
            said = snapshot.sentences.of(*((row, other) if is_citing else (other, row)))
        return Linked(**dict(ranked(snapshot, result)), sentences=said[:SENTENCES_SHOWN])

    return Citations(results=list(map(linked, found)), total=found.total)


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
        n_references=references(snapshot, row, Page(1), EVERY_PAPER).total,
        citations_by_year=dict(sorted(years.items())),
        present=None if present == UNDATED else iso(present),
        vector=snapshot.model.published(as_rows([row]))[0].tolist(),
        boost=snapshot.model.boosts(as_rows([row]))[0],
        blank=snapshot.model.blank(as_rows([row]))[0].item(),
    )
