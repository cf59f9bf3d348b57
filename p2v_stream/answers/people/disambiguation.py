"""Which of a name's papers belong to one person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TypedDict, TypeVar

from p2v_stream.answers.people.signatures import Signature, signatures_of
from p2v_stream.errors import P2VError
from p2v_stream.events.names import Name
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
    from p2v_stream.answers.people.evidence import Evidence  # SciPy is slow to import
    from p2v_stream.answers.people.grouping import group

    index = snapshot.author_names
    signatures = signatures_of(snapshot.library, index, name)
    examples = [_signed(snapshot, signatures, name, paper) for paper in known]
    labels, example = group(signatures, Evidence(snapshot.model, index, signatures), examples)
    groups = defaultdict(list)
    for label, signature in zip(labels.tolist(), signatures, strict=True):
        groups[label].append(signature)
    people = {label: _describe(snapshot, signed) for label, signed in groups.items()}
    order = sorted(people, key=lambda at: (at != example, -len(groups[at]), people[at]["papers"]))
    return [people[label] for label in order]


def _signed(
    snapshot: Snapshot, signatures: list[Signature], name: str, paper: str | int
) -> list[int]:
    """The places of the name's signatures on a paper, with the spelling asked for first."""
    row, asked = snapshot.row_of(paper), Name.of(name)
    places = [at for at, signature in enumerate(signatures) if signature.paper == row]
    if not places:
        raise P2VError(f"No author of the paper {paper!r} has a name that fits {name!r}.")
    return sorted(places, key=lambda at: signatures[at].name != asked)


def _describe(snapshot: Snapshot, signatures: list[Signature]) -> Person:
    authors, ids = snapshot.authors, snapshot.ids.names
    signatures = sorted(signatures, key=lambda s: (s.published, ids[s.paper]))
    years = [int(s.published[:4]) for s in signatures if s.published]
    own = {s.author for s in signatures}
    company = authors.of_paper.items(as_rows([s.paper for s in signatures])).tolist()
    coauthors = _commonest(row for row in company if row not in own and authors.names[row])
    return Person(
        papers=[ids[s.paper] for s in signatures],
        name=max(signatures, key=lambda s: s.name.detail).written,
        id=next((s.id for s in signatures if s.id), None),
        years=years[:1] + years[-1:],
        coauthors=[authors.names[row] for row in coauthors],
        venues=_commonest(s.venue for s in signatures if s.venue),
    )


def _commonest(items: Iterable[Item]) -> list[Item]:
    return [item for item, _ in Counter(items).most_common(TELLTALES)]
