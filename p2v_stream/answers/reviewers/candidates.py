"""The people to choose among: a pool's, or else the authors of papers near the submissions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from p2v_stream.answers.people.identity import Identity, people_beside
from p2v_stream.answers.people.named import people_meant
from p2v_stream.answers.people.ranking import QUICK_SIGNATURES
from p2v_stream.answers.reviewers.submissions import Signer, Submission
from p2v_stream.answers.reviewers.types import PoolMember
from p2v_stream.errors import NotFound, P2VError
from p2v_stream.indexes.author_names import folded, parsed
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows, as_rows

PAPERS_EACH = 10  # are looked at for every person who is wanted


class Candidate(NamedTuple):
    id: str
    name: str | None
    papers: Rows
    signers: list[Signer]  # all whom they may be
    load: int | None = None
    paper: str | None = None  # tells them from namesakes, who have the same id


def of_pool(snapshot: Snapshot, pool: Iterable[PoolMember]) -> tuple[list[Candidate], list[str]]:
    """Also gives the ids of papers that the library lacks."""
    found: dict[str, Candidate] = {}
    unknown, signer_at = [], cache(partial(Signer.at, snapshot))
    for member in pool:
        if member.id in found:
            raise P2VError(f"The pool lists {member.id!r} twice.")
        rows = _by_name(snapshot, member) if member.papers is None else []
        for paper in member.papers or ():
            try:
                rows.append(snapshot.row_of(paper, hinting=False))
            except NotFound:
                unknown.append(paper)
        papers = as_rows(np.unique(rows))
        name, signers = _who(snapshot, member, papers, signer_at)
        found[member.id] = Candidate(member.id, name, papers, signers, member.load)
    return list(found.values()), unknown


def near(
    snapshot: Snapshot, submission: Submission, n_people: int, allowed: Mask | None, barred: Rows
) -> Iterator[Identity]:
    """The authors of the nearest papers, but for those in the `barred` rows."""
    n_papers = PAPERS_EACH * n_people
    while True:
        papers = snapshot.nearest.search(submission.vector, n_papers, allowed)
        bylines = snapshot.authors.of_paper
        authors, firsts = np.unique(bylines.items(papers), return_index=True)
        firsts = np.sort(firsts[~np.isin(authors, barred)])[:n_people]
        if len(firsts) == n_people or len(papers) < n_papers:
            break
        n_papers *= 4
    signed = bylines.items(papers)[firsts], papers[bylines.owners(papers)[firsts]]
    for author, paper in np.column_stack(signed).tolist():
        people = people_beside(snapshot, author, QUICK_SIGNATURES)
        people = people or [Identity.of_author(snapshot, author)]
        yield next(one for one in people if one.has_signed(author, paper))


def of_people(snapshot: Snapshot, people: Iterable[Identity]) -> list[Candidate]:
    """Each once."""
    found = []
    for person in {one.key: one for one in people}.values():
        (author, paper), name = person.address(snapshot), person.spellings(snapshot)[0]
        key, signers = snapshot.authors.keys[author], _fullest(snapshot, person.authors.tolist())
        found.append(Candidate(key, name, person.papers, signers, paper=snapshot.ids.names[paper]))
    return found


def _by_name(snapshot: Snapshot, member: PoolMember) -> list[int]:
    is_author = snapshot.authors.keys.find(member.id) is not None
    try:
        people = people_meant(snapshot, member.id if is_author else member.name or member.id, None)
    except NotFound:
        return []
    papers: list[int] = Identity.of_all(people).papers.tolist()
    return papers


def _who(
    snapshot: Snapshot, member: PoolMember, papers: Rows, signer_at: Callable[[int], Signer]
) -> tuple[str | None, list[Signer]]:
    """The author whom the pool names, or else all who stand on the most of the papers."""
    stated, blocks = Signer.of(snapshot, member.name, member.id), defaultdict(list)
    if stated.row is not None:
        return member.name or _written(snapshot, [stated.row]), [stated]
    for row in snapshot.authors.of_paper.items(papers).tolist():
        name = signer_at(row).name
        blocks[name.block if name.surname else row].append(row)
    named = Signer(parsed(member.name or member.id))
    own = [row for row in blocks.get(named.name.block, ()) if signer_at(row).may_be(named)]
    if own:
        return member.name or _written(snapshot, own), _fullest(snapshot, own)
    most = max(map(len, blocks.values()), default=0)
    likely = [rows for rows in blocks.values() if len(rows) == most]
    hint = folded(member.name or member.id)  # an id such as "~Ann_Lee1" holds the surname
    hinted = [r for r in likely if len(s := signer_at(r[0]).name.surname) > 3 and s in hint]
    likely = hinted or likely
    signers = [named, *(one for rows in likely for one in _fullest(snapshot, rows))]
    return member.name or (_written(snapshot, likely[0]) if len(likely) == 1 else None), signers


def _fullest(snapshot: Snapshot, rows: list[int]) -> list[Signer]:
    """Without "J. Li" beside "Jun Li", as it would also fit every "John Li"."""
    signers = [Signer.at(snapshot, row) for row in Counter(rows)]
    signers.sort(key=lambda one: (one.row is None, -one.name.detail))
    return [one for at, one in enumerate(signers) if not any(map(one.may_be, signers[:at]))]


def _written(snapshot: Snapshot, rows: list[int]) -> str:
    return Identity(as_rows([]), as_rows(rows)).spellings(snapshot)[0]
