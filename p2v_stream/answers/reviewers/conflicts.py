"""Who may not review a submission.

It goes by names that fit, and not by `disambiguate`: to bar a namesake costs less than to miss a
conflict.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from p2v_stream.answers.reviewers.candidates import Candidate
from p2v_stream.answers.reviewers.submissions import Signer, Submission
from p2v_stream.events.ids import canonical_id
from p2v_stream.library.dates import UNDATED, YEAR
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Rows, as_rows


class Coauthorship:
    """Counts papers from `years` before a submission onwards, and undated ones."""

    def __init__(self, snapshot: Snapshot, years: int) -> None:
        self._snapshot, self._years = snapshot, years
        self._rows_of = cache(self._fitting)

    def around(self, submission: Submission) -> tuple[Rows, Rows]:
        """The rows that may be its authors, and those of their co-authors."""
        authors, dates = self._snapshot.authors, self._snapshot.dates
        own = as_rows([row for one in submission.authors for row in self._rows_of(one)])
        papers, present = authors.papers.items(own), dates.span()[1]
        days, first = dates.days.values[papers], min(submission.day or present, present)
        is_recent = (days == UNDATED) | (days >= first - self._years * (YEAR + 1))
        recent = as_rows(np.unique(papers[is_recent & (self._years > 0)]))
        return own, as_rows(np.setdiff1d(authors.of_paper.items(recent), own))

    def _fitting(self, signer: Signer) -> list[int]:
        snapshot = self._snapshot
        rows = snapshot.author_names.fitting(signer.name)
        rows = [row for row in rows if signer.may_be(Signer.at(snapshot, row))]
        return rows if signer.row is None else [signer.row, *rows]


class Conflicts:
    """Finds candidates by their place in the list."""

    def __init__(self, snapshot: Snapshot, candidates: Sequence[Candidate]) -> None:
        self._snapshot, self._places = snapshot, defaultdict(list)
        self._by_key: dict[object, list[tuple[int, Signer]]] = defaultdict(list)
        self._by_paper = defaultdict(list)
        for place, candidate in enumerate(candidates):
            self._places[candidate.id].append(place)
            for signer in candidate.signers:
                for key in {signer.name.block, signer.row} - {None}:
                    self._by_key[key].append((place, signer))
            for paper in candidate.papers.tolist():
                self._by_paper[paper].append(place)
        self._at = cache(lambda row: self._who_may_be(Signer.at(snapshot, row)))

    def found(self, submission: Submission, coauthors: Rows) -> list[int]:
        """Its authors, and those who may be one of these co-authors."""
        return [
            *(() if submission.row is None else self._by_paper.get(submission.row, ())),
            *(place for author in submission.authors for place in self._who_may_be(author)),
            *(place for row in coauthors.tolist() for place in self._at(row)),
        ]

    def named(self, reviewer: str, is_in_pool: bool) -> list[int]:
        """By a pool's id, or else as an author's id or name."""
        if is_in_pool and reviewer in self._places:
            return self._places[reviewer]
        signer = Signer.of(self._snapshot, None, reviewer)
        signer = Signer.of(self._snapshot, reviewer, None) if signer.row is None else signer
        return self._who_may_be(signer) + self._places.get(reviewer, [])

    def _who_may_be(self, signer: Signer) -> list[int]:
        alike = self._by_key.get(signer.name.block, []) + self._by_key.get(signer.row, [])
        return [place for place, other in alike if signer.may_be(other)]


def by_submission(
    snapshot: Snapshot, submissions: Sequence[Submission], listed: Iterable[tuple[object, object]]
) -> tuple[list[list[str]], list[str]]:
    """The reviewers who are listed for each, and the listed ids that are no submission's."""

    def key(id: str) -> str | int:
        row = snapshot.ids.find(name := canonical_id(id))
        return name if row is None else row

    keys, others = [key(one.id) for one in submissions], []
    reviewers: dict[str | int, list[str]] = {one: [] for one in keys}
    for submission, reviewer in listed:
        if (found := key(str(submission))) in reviewers:
            reviewers[found].append(str(reviewer))
        else:
            others.append(str(submission))
    return [reviewers[one] for one in keys], others
