"""Papers under review, whether in the library or drafts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.names import Name
from p2v_stream.events.schema import Paper
from p2v_stream.indexes.author_names import parsed
from p2v_stream.indexes.terms import occurrences
from p2v_stream.library.dates import last_day
from p2v_stream.model.inference import Drafts
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, Vectors, as_rows


class Signer(NamedTuple):
    """A name, with the author's row if the library knows them by an id."""

    name: Name
    row: int | None = None

    @classmethod
    def at(cls, snapshot: Snapshot, row: int) -> "Signer":
        index = snapshot.author_names
        return cls(index.name(row), row if index.has_id(row) else None)

    @classmethod
    def of(cls, snapshot: Snapshot, name: str | None, id: str | None) -> "Signer":
        """An id that the library lacks may be of another scheme, and so rules nobody out."""
        row = snapshot.authors.keys.find(id) if id else None
        if row is None or not snapshot.author_names.has_id(row):
            return cls(parsed(name or ""))
        return cls(parsed(name or snapshot.authors.names[row]), row)

    def may_be(self, other: "Signer") -> bool:
        if self.row is not None and other.row is not None:
            return self.row == other.row
        return bool(self.name.surname) and self.name.fits(other.name)


class Submission(NamedTuple):
    id: str
    row: int | None  # if the library has it
    vector: Vectors
    tokens: Rows
    authors: list[Signer]
    day: int
    is_blank: bool


def submissions_of(snapshot: Snapshot, asked: Sequence[str | int | Paper]) -> list[Submission]:
    """In the order asked. A draft without an id is called by its place."""
    drafts = _drafts(snapshot, [one for one in asked if isinstance(one, Paper)])[::-1]
    found = [drafts.pop() if isinstance(one, Paper) else _held(snapshot, one) for one in asked]
    return [
        one._replace(id=f"draft-{number}") if one.id == UNNAMED else one
        for number, one in enumerate(found, 1)
    ]


def _held(snapshot: Snapshot, id: str | int) -> Submission:
    row, model = snapshot.row_of(id), snapshot.model
    rows = as_rows([row])
    return Submission(
        id=str(id),
        row=row,
        vector=model.published(rows)[0],
        tokens=occurrences(snapshot.corpus, rows)[1],
        authors=[Signer.at(snapshot, author) for author in snapshot.authors.of_paper[row]],
        day=int(snapshot.dates.days.values[row]),
        is_blank=bool(model.blank(rows)[0]),
    )


def _drafts(snapshot: Snapshot, papers: list[Paper]) -> list[Submission]:
    if not papers:
        return []
    drafts = Drafts.of_papers(snapshot.library, papers)
    vectors, is_known = snapshot.model.infer(drafts), snapshot.model.knows(drafts)
    return [
        Submission(
            id=paper.id,
            row=None,
            vector=vectors[at],
            tokens=as_rows(np.r_[drafts.tokens[at], snapshot.known_words(paper.title or "")]),
            authors=[Signer.of(snapshot, one.name, one.id) for one in paper.authors or ()],
            day=last_day(paper.published),
            is_blank=not is_known[at],
        )
        for at, paper in enumerate(papers)
    ]
