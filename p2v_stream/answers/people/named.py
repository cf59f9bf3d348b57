"""Whom a name or an author's id stands for."""

import numpy as np

from p2v_stream.answers.people.identity import (
    MOST_SIGNATURES,
    Identity,
    people_beside,
    signatures_of_all,
    signer_of,
    signers_of,
)
from p2v_stream.errors import NotFound, P2VError
from p2v_stream.events.names import Name
from p2v_stream.indexes.author_names import parsed
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows

IDS_LISTED = 10


def people_meant(snapshot: Snapshot, author: str, paper: str | int | None) -> list[Identity]:
    """With a paper, the one who signed it so. A name that several ids share needs one."""
    if not author.strip():
        raise NotFound("Give an author's name or id.")
    index, keys = snapshot.author_names, snapshot.authors.keys
    if not (rows := index.called(author)):
        return [_only_one_fitting(snapshot, author, paper)]
    if paper is not None:
        return [_signer(snapshot, author, rows, paper)]
    if keys.find(author) is not None:  # and not the authors with ids who have this name
        rows = [row for row in rows if keys[row] == author or not index.has_id(row)]
    if len(rows) > 1 and any(map(index.has_id, rows)):
        listed = ", ".join(repr(keys[row]) for row in rows[:IDS_LISTED])
        raise P2VError(f"{len(rows)} authors are named {author!r}. Give one's id: {listed}.")
    return signers_of(snapshot, rows)


def papers_under(snapshot: Snapshot, written: str) -> Rows:
    """Of the author with this id, or of everyone whom this name or surname may stand for."""
    index, papers = snapshot.author_names, snapshot.authors.papers
    rows = index.called(written)
    people = signers_of(snapshot, rows)
    if rows and index.has_id(rows[0]) and snapshot.authors.keys[rows[0]] == written:
        return signatures_of_all(people)[0]
    people += people_fitting(snapshot, parsed(written))
    others = index.surnamed(written) or ([] if people else index.holding(written))
    return np.concatenate([signatures_of_all(people)[0], papers.items(as_rows(others))])


def n_namesakes(snapshot: Snapshot, person: Identity) -> int:
    """The other people whose names fit this one's. Of a very common name, it counts spellings."""
    index, (author, paper) = snapshot.author_names, person.address(snapshot)
    fitting = set(index.fitting(parsed(person.spellings(snapshot)[0])))
    if (people := people_beside(snapshot, author, MOST_SIGNATURES)) is None:
        return max(len(fitting) - 1, not index.has_id(author))
    others = (one for one in people if not one.has_signed(author, paper))
    return sum(fitting.issuperset(one.authors.tolist()) for one in others)


def people_fitting(snapshot: Snapshot, name: Name, most: int = MOST_SIGNATURES) -> list[Identity]:
    """A full name stands for those who sign with initials alone only if nobody signs in full."""
    index = snapshot.author_names
    rows = index.fitting(name)
    full = [row for row in rows if index.name(row).detail >= name.detail]
    people = signers_of(snapshot, full or rows, most)
    return [person for person in people if np.isin(person.authors, rows).all()]


def _only_one_fitting(snapshot: Snapshot, author: str, paper: str | int | None) -> Identity:
    """For a surname, or a spelling that no paper has."""
    index = snapshot.author_names
    rows = index.surnamed(author)
    if len({index.name(row).block for row in rows}) == 1:
        people = signers_of(snapshot, rows)
    else:
        people = people_fitting(snapshot, parsed(author))
    if paper is not None:
        people = [one for one in people if snapshot.row_of(paper, hinting=False) in one.papers]
    if len(people) != 1:
        raise NotFound(f"No author has the id or name {author!r}.{index.hint(author)}")
    return people[0]


def _signer(snapshot: Snapshot, author: str, rows: list[int], paper: str | int) -> Identity:
    """The paper may spell the name in another way."""
    index, row = snapshot.author_names, snapshot.row_of(paper, hinting=False)
    byline, name = snapshot.authors.of_paper[row], index.name(rows[0])
    exact = [one for one in byline if one in rows]
    exact.sort(key=lambda one: snapshot.authors.keys[one] != author)
    alike = [
        one
        for one in byline
        if index.name(one).fits(name) and not (index.has_id(one) and index.has_id(rows[0]))
    ]
    if not (signed := exact or alike):
        raise NotFound(f"{author!r} is not an author of the paper {paper!r}.")
    return signer_of(snapshot, signed[0], row)
