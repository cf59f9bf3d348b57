"""An author's papers, authors like one, and experts on a topic."""

import difflib
from typing import TypedDict

import numpy as np

from p2v_stream.answers.desk import Desk, NoKnownWords, NotFound, Result
from p2v_stream.answers.indexes.tally import Tally
from p2v_stream.errors import P2VError
from p2v_stream.events.names import fold_name
from p2v_stream.library.arrays import Rows, Weights, as_rows, best

PAPERS_ON_A_TOPIC = 200


class AuthorResult(TypedDict):
    id: str
    score: float
    name: str
    papers: int


def author_row(desk: Desk, author: str) -> int:
    """By id, or by a name that only one author has."""
    authors, folded = desk.library.authors, fold_name(author)
    if (row := authors.row_of.get(author)) is not None and authors.papers.length(row):
        return row
    names: dict[int, str] = {row: fold_name(authors.names[row]) for row in _active(desk).tolist()}
    rows = [row for row, name in names.items() if name == folded and folded]
    if len(rows) == 1:
        return rows[0]
    if rows:
        keys = ", ".join(repr(authors.keys[row]) for row in rows[:10])
        raise P2VError(f"{len(rows)} authors are named {author!r}. Give one's id: {keys}.")
    surname = folded.rpartition(" ")[2]
    alike = {name: authors.names[row] for row, name in names.items() if surname[:3] in name}
    near = [repr(alike[name]) for name in difflib.get_close_matches(folded, alike)]
    hint = f" These come near: {', '.join(near)}." if near else ""
    raise NotFound(f"No author has the id or name {author!r}.{hint}")


def papers_by(desk: Desk, author: str, k: int | None) -> list[Result]:
    """Scored by their citations."""
    rows = as_rows(desk.library.authors.papers[author_row(desk, author)])
    citations = desk.library.graph.live.citers.lengths(rows).astype(float)
    return desk.results(rows, citations, len(rows) if k is None else k)


def similar_authors(desk: Desk, author: str, k: int) -> list[AuthorResult]:
    row, rows = author_row(desk, author), _active(desk)
    rows = rows[rows != row]
    return _results(
        desk, rows, desk.engine.authors(rows) @ desk.engine.authors(as_rows([row]))[0], k
    )


def experts(desk: Desk, topic: str, k: int) -> list[AuthorResult]:
    """Each paper on the topic is credited to its authors, by its match and its citations."""
    if not (found := desk.full_text.search(topic, PAPERS_ON_A_TOPIC)):
        raise NoKnownWords.of(topic)
    papers, match = as_rows([row for row, _ in found]), np.array([score for _, score in found])
    bylines = desk.library.authors.of_paper
    credit = (match / match.max()) ** 2 * np.log(2 + desk.library.graph.live.citers.lengths(papers))
    tally = Tally(bylines, papers, credit / np.sqrt(np.maximum(bylines.lengths(papers), 1)))
    return _results(desk, tally.rows, tally.sums(tally.rows), k)


def _active(desk: Desk) -> Rows:
    return as_rows(np.flatnonzero(desk.library.authors.papers.lengths()))


def _results(desk: Desk, rows: Rows, scores: Weights, k: int) -> list[AuthorResult]:
    authors, chosen = desk.library.authors, best(scores, k)
    return [
        AuthorResult(
            id=authors.keys[row],
            score=round(score, 6),
            name=authors.names[row],
            papers=authors.papers.length(row),
        )
        for row, score in zip(rows[chosen].tolist(), scores[chosen].tolist(), strict=True)
    ]
