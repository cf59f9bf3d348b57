"""Papers as the API shows them."""

import datetime
from collections import Counter

import numpy as np

from p2v_stream.answers.desk import Desk, NotFound, Result
from p2v_stream.answers.influence.history import History
from p2v_stream.answers.related import Years
from p2v_stream.answers.search import search
from p2v_stream.events.ids import canonical_id
from p2v_stream.library.arrays import as_rows, best
from p2v_stream.library.dates import UNDATED, YEAR, iso
from p2v_stream.web.models import Author, Details, Ranked, Ranking, Riser, Risers, Summary

AUTHORS_IN_A_LIST = 5
YOUNG, MOST_YOUNG = 3 * YEAR, 20_000


def row_of(desk: Desk, paper: str) -> int:
    """Unlike the desk's, it does not search for near titles, which may need an index built."""
    ids, name = desk.library.ids, canonical_id(paper)
    if ids.find(name) is None and name not in ids.graves:
        raise NotFound(f"No paper has the id {paper!r}.")
    return desk.row_of(paper)


def known(desk: Desk, papers: list[str]) -> list[str | int]:
    return [desk.library.ids.names[row_of(desk, paper)] for paper in papers]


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
    library, row = desk.library, row_of(desk, paper)
    record, days = library.record(row), library.dates.days.values[library.graph.live.citers[row]]
    years = Counter(datetime.date.fromordinal(day).year for day in days[days != UNDATED].tolist())
    present = desk.attention.present
    return Details(
        **dict(summary(desk, row, most_authors=None)),
        abstract=record.get("abstract"),
        aliases=record["aliases"],
        references=record["references"],
        citations_by_year=dict(sorted(years.items())),
        present=None if present == UNDATED else iso(present),
        vector=desk.engine.published(as_rows([row]))[0].tolist(),
    )


def rising(desk: Desk, k: int) -> Risers:
    """Young papers, by how far the forecast for their next 12 months exceeds their last 12."""
    history, present = History(desk.engine), desk.forecaster.present
    days, citers = history.days, desk.library.graph.live.citers
    is_young = (days > present - YOUNG) & (days <= present + YEAR)
    rows = best(np.where(is_young, days, -np.inf), MOST_YOUNG)
    cited_on = days[citers.items(rows)]
    is_recent = (cited_on > present - YEAR) & (cited_on <= present)
    last_year = np.bincount(citers.owners(rows), is_recent, len(rows))
    predicted, low, high = desk.forecaster.predict(history, rows).T
    gain = predicted - last_year
    return Risers(
        results=[
            Riser(
                **dict(summary(desk, int(rows[at]))),
                predicted=round(float(predicted[at]), 3),
                low=int(low[at]),
                high=int(high[at]),
                after=iso(present),
                last_year=int(last_year[at]),
            )
            for at in best(np.where(gain > 0, gain, -np.inf), k)
        ]
    )
