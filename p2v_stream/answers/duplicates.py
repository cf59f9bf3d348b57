"""Papers that are likely to be one work, and were not safe to join."""

from collections.abc import Iterator
from itertools import combinations
from typing import TypedDict

import numpy as np

from p2v_stream.events.matching.copies import are_likely_copies, is_preprint
from p2v_stream.events.matching.words import key
from p2v_stream.events.matching.work import TITLE_KEY, opening_key
from p2v_stream.library.identity import was_unmerged
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library

LARGEST_GROUP = 50  # a key that more papers have tells nothing


class Duplicate(TypedDict):
    """Two papers that are likely to be one, as the event that would merge them.

    Attributes
    ----------
    id
        The paper that would be merged.
    merged_into
        The paper that would stay: the one that is no preprint, or has the better id or more fields.
    title
        The title of the one that would stay.
    """

    id: str
    merged_into: str
    title: str


def duplicates(library: Library) -> list[Duplicate]:
    """By title. A paper is merged once at most, and not into one that is merged itself."""
    works, names, likely = library.works, library.ids.names, dict[int, set[int]]()
    for group in _groups(library):
        for (row, one), (other, two) in combinations(((r, works.work(r)) for r in group), 2):
            if are_likely_copies(one, two) and not was_unmerged(library, names[row], other):
                likely.setdefault(row, set()).add(other)
                likely.setdefault(other, set()).add(row)

    def worth(row: int) -> tuple[bool, int, int, int]:
        work = works.work(row)
        return not is_preprint(work), work.id_rank, len(work.record), -row

    found, taken = [], set[int]()
    for row in sorted(likely, key=worth, reverse=True):
        joined = set[int]()
        for other in sorted(likely[row] - taken if row not in taken else ()):
            if joined <= likely[other]:  # a bare record may resemble two different works
                joined.add(other)
                title = library.catalogue[row]["title"]
                found.append(Duplicate(id=names[other], merged_into=names[row], title=title))
        taken |= {row, *joined}
    return sorted(found, key=lambda pair: (pair["title"].casefold(), pair["id"]))


def _groups(library: Library) -> Iterator[list[int]]:
    """Papers with one title, or with one first author and one opening of their titles."""
    rows = library.ids.having(Status.PAPER)
    keys = np.zeros((len(rows), 2), np.int64)
    for at, work in enumerate(map(library.works.work, map(int, rows))):
        if work.letters:
            opening = opening_key(work.surname, work.letters) if work.surname else 0
            keys[at] = key(work.letters[:TITLE_KEY]), opening
    for column in keys.T:
        order = np.argsort(column, kind="stable")
        values, starts, counts = np.unique(column[order], return_index=True, return_counts=True)
        is_group = (values > 0) & (counts > 1) & (counts <= LARGEST_GROUP)
        for start, count in zip(starts[is_group], counts[is_group], strict=True):
            yield rows[order[start : start + count]].tolist()
