"""The person who signed a paper, with all of their papers in any spelling."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from p2v_stream.answers.people.signatures import Signature, signatures_at
from p2v_stream.events.plain_names import plain_name
from p2v_stream.indexes.author_names import parsed
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows, best

MOST_SIGNATURES = 3000  # that are split into people for one question
NAMES_REMEMBERED = 1000


class Identity(NamedTuple):
    """One person: for each of their papers, the row of the author who stands on it."""

    papers: Rows
    authors: Rows

    @classmethod
    def of_author(cls, snapshot: Snapshot, author: int) -> "Identity":
        papers = as_rows(snapshot.authors.papers[author])
        return cls(papers, np.full(len(papers), author, np.int32))

    @classmethod
    def of_signatures(cls, signatures: list[Signature]) -> "Identity":
        return cls(as_rows([s.paper for s in signatures]), as_rows([s.author for s in signatures]))

    @classmethod
    def of_all(cls, people: Iterable["Identity"]) -> "Identity":
        """Several people, as if they were one."""
        papers, authors = signatures_of_all(people)
        papers, firsts = np.unique(papers, return_index=True)
        return cls(papers, authors[firsts])

    @property
    def key(self) -> tuple[int, int]:
        """One signature, which no other person has."""
        return int(self.authors[0]), int(self.papers[0])

    def has_signed(self, author: int, paper: int) -> bool:
        return bool(((self.papers == paper) & (self.authors == author)).any())

    def address(self, snapshot: Snapshot) -> tuple[int, int]:
        """An author and a paper that lead to them: by their id, or else their usual spelling."""
        used, has_id = Counter(self.authors.tolist()), snapshot.author_names.has_id
        author = max(used, key=lambda row: (has_id(row), used[row], -row))
        return author, int(self.papers[self.authors == author].min())

    def spellings(self, snapshot: Snapshot) -> list[str]:
        """The fullest first, and then the most used."""
        names, keys = snapshot.authors.names, snapshot.authors.keys
        used = Counter(self.authors.tolist()).most_common()
        written = dict.fromkeys(plain_name(names[row]) or keys[row] for row, _ in used)
        return sorted(written, key=lambda name: -parsed(name).detail)


def signatures_of_all(people: Iterable[Identity]) -> tuple[Rows, Rows]:
    """The papers and the authors."""
    nobody = Identity(as_rows([]), as_rows([]))
    papers, authors = map(np.concatenate, zip(nobody, *people, strict=True))
    return papers, authors


_Split = dict[tuple[str, str], list[Identity]]  # by first initial and surname
_remembered: WeakKeyDictionary[Snapshot, tuple[object, _Split]] = WeakKeyDictionary()


def signer_of(snapshot: Snapshot, author: int, paper: int) -> Identity:
    if (people := people_beside(snapshot, author, MOST_SIGNATURES)) is None:
        people = _people_near(snapshot, author, paper)
    return next(person for person in people if person.has_signed(author, paper))


def signers_of(
    snapshot: Snapshot, authors: Iterable[int], most: int = MOST_SIGNATURES
) -> list[Identity]:
    """Everyone who has signed as one of these. A name too common to split is one person."""
    found = {
        person.key: person
        for author in authors
        for person in people_beside(snapshot, author, most)
        or [Identity.of_author(snapshot, author)]
        if author in person.authors
    }
    return list(found.values())


def people_beside(snapshot: Snapshot, author: int, most: int) -> list[Identity] | None:
    """All with this author's first initial and surname, unless they have over `most` papers.

    They are split as a whole, so that every spelling and every paper leads to the same people.
    """
    index, name = snapshot.author_names, snapshot.author_names.name(author)
    rows = index.block(name) or [author]
    if (n_signatures := snapshot.authors.papers.lengths(as_rows(rows)).sum()) > most:
        return None
    if n_signatures == 1 or not name.surname or all(map(index.has_id, rows)):
        return [Identity.of_author(snapshot, row) for row in rows]
    version, split = _remembered.get(snapshot, (None, {}))
    if version is not snapshot.version or len(split) > NAMES_REMEMBERED:
        _remembered[snapshot] = snapshot.version, (split := {})
    if name.block not in split:
        split[name.block] = _split(snapshot, signatures_at(snapshot.library, rows))
    return split[name.block]


def _people_near(snapshot: Snapshot, author: int, paper: int) -> list[Identity]:
    """For a very common name: those who wrote the papers most like this one, in a like spelling."""
    index, authors = snapshot.author_names, snapshot.authors
    if index.has_id(author):
        return [Identity.of_author(snapshot, author)]
    rows = index.fitting(index.name(author)) or [author]
    papers = as_rows(np.unique(authors.papers.items(as_rows(rows))))
    vectors = snapshot.model.published
    likeness = vectors(papers) @ vectors(as_rows([paper]))[0] + 4.0 * (papers == paper)
    near = papers[best(likeness, MOST_SIGNATURES)]
    return _split(snapshot, signatures_at(snapshot.library, rows, near.tolist()))


def labels_of(
    snapshot: Snapshot, signatures: list[Signature], examples: list[list[int]]
) -> tuple[list[int], int | None]:
    """A label for each signature, and that of the person who made one of each list of examples."""
    from p2v_stream.answers.people.grouping import group
    from p2v_stream.answers.people.same_person import SignatureFeatures  # SciPy is slow to import

    evidence = SignatureFeatures(snapshot.model, snapshot.author_names, signatures)
    labels, example = group(signatures, evidence, examples)
    return labels.tolist(), example


def _split(snapshot: Snapshot, signatures: list[Signature]) -> list[Identity]:
    groups = defaultdict(list)
    for label, signature in zip(labels_of(snapshot, signatures, [])[0], signatures, strict=True):
        groups[label].append(signature)
    return list(map(Identity.of_signatures, groups.values()))
