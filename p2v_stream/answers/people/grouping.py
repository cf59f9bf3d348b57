"""Joins groups of signatures into people, the surest first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from p2v_stream.answers.people.same_person import GroupFeatures, SignatureFeatures
from p2v_stream.answers.people.signatures import Signature
from p2v_stream.errors import P2VError
from p2v_stream.events.names import Name
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, best

LEVELS = (3, 2, 1.5, 1, 0.5, 0.25, 0, 0)  # the log-odds that a join needs, round by round
NEIGHBOURHOOD = 600  # groups that are all compared with each other
LARGEST = 200  # groups that every other is compared with
CHOICES = 10  # of partner, as the best may be ruled out
STRAY_SHARE = 0.1  # of the largest group's papers
FEW_PAPERS = 3  # under a rare name are taken for a side project, and not for a namesake's


def group(
    signatures: list[Signature], evidence: SignatureFeatures, examples: list[list[int]]
) -> tuple[Rows, int | None]:
    """A label for each signature, and that of the person who made one of each list of examples."""
    groups = _Groups(signatures, evidence.certain_groups())
    examples = sorted(examples, key=len)
    for places in examples[1:]:
        if not any(groups.join(examples[0][0], place) for place in places):
            first, other = (_who(signatures[at]) for at in (examples[0][0], places[0]))
            raise P2VError(
                f"The known papers cannot all be one person's: {other} cannot be joined to {first}."
                " Their ids or given names differ, or both are on one paper."
            )
    random = np.random.default_rng(0)
    placed: set[int] = set()
    offers = _offers(evidence, groups.labels, random)
    for level in LEVELS:
        if placed:
            placed, offers = set(), _offers(evidence, groups.labels, random)
        for odds, ours, theirs in offers:
            if odds > level and ours not in placed and groups.join(ours, theirs):
                placed.add(ours)
    if evidence.is_rare.any():
        for _, ours, theirs in _offers(evidence, groups.labels, random, -np.inf):
            few, others = groups.places(ours), groups.places(theirs)
            if len(few) <= FEW_PAPERS and evidence.is_rare[few + others].any():
                groups.join(ours, theirs)
    groups.join_strays()
    return groups.labels, int(groups.labels[examples[0][0]]) if examples else None


def _who(signature: Signature) -> str:
    return repr(signature.written) + (f" (id {signature.id!r})" if signature.id else "")


def _offers(
    evidence: SignatureFeatures,
    labels: Rows,
    random: np.random.Generator,
    least: float = min(LEVELS),
) -> list[tuple[float, int, int]]:
    """Each group's likely partners, best first: the log-odds, and a signature of either group."""
    _, members, numbers = np.unique(labels, return_index=True, return_inverse=True)
    if len(members) == 1:
        return []
    profiles = GroupFeatures(evidence, as_rows(numbers))
    largest = best(profiles.sizes.astype(float), LARGEST)
    offers = []
    for ours in _neighbourhoods(profiles.vectors, as_rows(np.arange(len(members))), random):
        theirs = as_rows(np.union1d(ours, largest))
        odds = profiles.odds(ours, theirs)
        odds[(ours[:, None] == theirs) | (odds <= least)] = -np.inf
        for member, row in zip(members[ours].tolist(), odds, strict=True):
            offers += [
                (float(row[at]), member, int(members[theirs[at]])) for at in best(row, CHOICES)
            ]
    return sorted(offers, reverse=True)


def _neighbourhoods(vectors: Vectors, groups: Rows, random: np.random.Generator) -> Iterator[Rows]:
    """Halves a crowd by its vectors, anew in each round, so that no round costs its square."""
    if len(groups) <= NEIGHBOURHOOD:
        yield groups
        return
    one, other = vectors[random.choice(groups, 2, replace=False)]
    for half in np.array_split(groups[np.argsort(vectors[groups] @ (one - other))], 2):
        yield from _neighbourhoods(vectors, half, random)


@dataclass
class _Group:
    places: list[int] = field(default_factory=list)
    papers: set[int] = field(default_factory=set)
    names: set[Name] = field(default_factory=set)
    id: str | None = None

    def may_be(self, other: "_Group") -> bool:
        if (self.id and other.id) or not self.papers.isdisjoint(other.papers):
            return False
        pairs = product(self.names - other.names, other.names - self.names)
        # Blocks differ only where an author with an id has changed name.
        return all(ours.fits(theirs) for ours, theirs in pairs if ours.block == theirs.block)


class _Groups:
    def __init__(self, signatures: list[Signature], labels: Rows) -> None:
        self.labels = labels
        self._groups = [_Group() for _ in range(labels.max() + 1)]
        for place, signature in enumerate(signatures):
            held = self._groups[labels[place]]
            held.places.append(place)
            held.papers.add(signature.paper)
            held.names.add(signature.name)
            held.id = held.id or signature.id

    def places(self, place: int) -> list[int]:
        """Of all the signatures in this one's group."""
        return self._groups[int(self.labels[place])].places

    def join_strays(self) -> None:
        """One who has nearly all the papers that may be theirs gets those that fit no other."""
        held = (self._groups[label] for label in np.unique(self.labels).tolist())
        largest, *others = sorted(held, key=lambda one: -len(one.places))
        strays = [one for one in others if one.may_be(largest)]
        if sum(len(one.places) for one in strays) <= STRAY_SHARE * len(largest.places):
            rivals = [one for one in others if not one.may_be(largest)]
            for stray in strays:
                if not any(map(stray.may_be, rivals)):
                    self.join(stray.places[0], largest.places[0])

    def join(self, one: int, other: int) -> bool:
        """Makes the groups of two signatures one, unless no person could have made them all."""
        pair = (self._groups[self.labels[place]] for place in (one, other))
        small, large = sorted(pair, key=lambda held: len(held.places))
        if small is large:
            return True
        if not small.may_be(large):
            return False
        self.labels[small.places] = self.labels[large.places[0]]
        large.places += small.places
        large.papers |= small.papers
        large.names |= small.names
        large.id = large.id or small.id
        return True
