"""Which of a name's papers belong to one person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypedDict, TypeVar

from p2v_stream.answers.people.identity import MOST_SIGNATURES, labels_of, people_beside
from p2v_stream.answers.people.signatures import Signature, signatures_of
from p2v_stream.errors import NotFound, P2VError
from p2v_stream.events.plain_names import plain_name
from p2v_stream.indexes.author_names import parsed
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import as_rows

TELLTALES = 3

Item = TypeVar("Item")


class Person(TypedDict):
    """One of the people behind a name.

    Attributes
    ----------
    papers
        Their papers' ids, oldest first.
    name, id
        The fullest spelling, and the author id where a record gives one.
    years
        The first and the last year of their papers, or empty.
    coauthors, venues
        With whom and where they have published most.
    """

    papers: list[str]
    name: str
    id: str | None
    years: list[int]
    coauthors: list[str]
    venues: list[str]


def disambiguate(snapshot: Snapshot, name: str, known: Sequence[str | int] = ()) -> list[Person]:
    """The people who may have this name: the author of the `known` papers, then by output."""
    return [describe(snapshot, signed) for signed in split_name(snapshot, name, known)]


def split_name(
    snapshot: Snapshot, name: str, known: Sequence[str | int] = ()
) -> list[list[Signature]]:
    """Each person's signatures, of those that fit the name."""
    if not name.strip():
        raise NotFound("Give an author's name.")
    signatures = signatures_of(snapshot.library, snapshot.author_names, name)
    examples = [_signed(snapshot, signatures, name, paper) for paper in known]
    labels = None if known else _as_on_their_pages(snapshot, signatures)
    example = None
    if labels is None:
        labels, example = labels_of(snapshot, signatures, examples)
    groups, ids = defaultdict(list), snapshot.ids.names
    for label, signature in zip(labels, signatures, strict=True):
        groups[label].append(signature)
    for signed in groups.values():
        signed.sort(key=lambda s: (s.published, ids[s.paper]))
    order = sorted(
        groups, key=lambda at: (at != example, -len(groups[at]), ids[groups[at][0].paper])
    )
    return [groups[label] for label in order]


def _as_on_their_pages(snapshot: Snapshot, signatures: list[Signature]) -> list[int] | None:
    """A label for each, unless the name is too common for all its spellings to be split at once."""
    people = people_beside(snapshot, signatures[0].author, MOST_SIGNATURES) or ()
    labels = {
        pair: label
        for label, person in enumerate(people)
        for pair in zip(person.papers.tolist(), person.authors.tolist(), strict=True)
    }
    pairs = [(s.paper, s.author) for s in signatures]
    return [labels[pair] for pair in pairs] if labels.keys() >= {*pairs} else None


def _signed(
    snapshot: Snapshot, signatures: list[Signature], name: str, paper: str | int
) -> list[int]:
    """The places of the name's signatures on a paper, with the spelling asked for first."""
    row, asked = snapshot.row_of(paper), parsed(name)
    places = [at for at, signature in enumerate(signatures) if signature.paper == row]
    if not places:
        raise P2VError(f"No author of the paper {paper!r} has a name that fits {name!r}.")
    return sorted(places, key=lambda at: signatures[at].name != asked)


def describe(snapshot: Snapshot, signatures: list[Signature]) -> Person:
    authors, ids = snapshot.authors, snapshot.ids.names
    years = [int(s.published[:4]) for s in signatures if s.published]
    own = {s.author for s in signatures}
    company = authors.of_paper.items(as_rows([s.paper for s in signatures])).tolist()
    coauthors = _commonest(row for row in company if row not in own and authors.names[row])
    return Person(
        papers=[ids[s.paper] for s in signatures],
        name=max(signatures, key=lambda s: s.name.detail).written,
        id=next((s.id for s in signatures if s.id), None),
        years=years[:1] + years[-1:],
        coauthors=[plain_name(authors.names[row]) for row in coauthors],
        venues=_commonest(s.venue for s in signatures if s.venue),
    )


def _commonest(items: Iterable[Item]) -> list[Item]:
    return [item for item, _ in Counter(items).most_common(TELLTALES)]
