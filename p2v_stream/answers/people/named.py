"""Whom a name or an author's id stands for."""

from p2v_stream.answers.people.identity import (
    MOST_SIGNATURES,
    Identity,
    people_beside,
    signer_of,
    signers_of,
)
from p2v_stream.errors import NotFound, P2VError
from p2v_stream.indexes.author_names import parsed
from p2v_stream.snapshot.snapshot import Snapshot

IDS_LISTED = 10


def people_meant(snapshot: Snapshot, author: str, paper: str | int | None) -> list[Identity]:
    """With a paper, the one who signed it so. A name that several ids share needs one."""
    index, keys = snapshot.author_names, snapshot.authors.keys
    if not (rows := index.called(author)):
        raise NotFound(f"No author has the id or name {author!r}.{index.hint(author)}")
    if paper is not None:
        return [_signer(snapshot, author, rows, paper)]
    if keys.find(author) is not None:  # and not the authors with ids who have this name
        rows = [row for row in rows if keys[row] == author or not index.has_id(row)]
    if len(rows) > 1 and any(map(index.has_id, rows)):
        listed = ", ".join(repr(keys[row]) for row in rows[:IDS_LISTED])
        raise P2VError(f"{len(rows)} authors are named {author!r}. Give one's id: {listed}.")
    return signers_of(snapshot, rows)


def n_namesakes(snapshot: Snapshot, person: Identity) -> int:
    """The other people whose names fit this one's. Of a very common name, it counts spellings."""
    index, (author, paper) = snapshot.author_names, person.address(snapshot)
    name = parsed(person.spellings(snapshot)[0])
    fitting = {row for row in index.block(name) if index.name(row).fits(name)}
    if (people := people_beside(snapshot, author, MOST_SIGNATURES)) is None:
        return max(len(fitting) - 1, not index.has_id(author))
    others = (one for one in people if not one.has_signed(author, paper))
    return sum(fitting.issuperset(one.authors.tolist()) for one in others)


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
