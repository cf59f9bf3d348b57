"""Submissions against reviewers: every affinity, and the rankings or the assignment from them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from p2v_stream.answers.filters import EVERY_PAPER, Filter
from p2v_stream.answers.listing import Page
from p2v_stream.answers.people.identity import Identity
from p2v_stream.answers.reviewers import candidates
from p2v_stream.answers.reviewers.affinity import Affinity
from p2v_stream.answers.reviewers.assignment import assign
from p2v_stream.answers.reviewers.candidates import Candidate
from p2v_stream.answers.reviewers.conflicts import Coauthorship, Conflicts, by_submission
from p2v_stream.answers.reviewers.submissions import Submission, submissions_of
from p2v_stream.answers.reviewers.types import COAUTHOR_YEARS, PoolMember, Reviewer, Reviewers
from p2v_stream.errors import P2VError, some_of
from p2v_stream.events.schema import Paper
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, as_rows, best

SPARE_PEOPLE = 40  # without a pool, beyond twice those wanted
PAPERS_AS_REASONS = 3
MOST_PAIRS = 200_000_000  # an assignment takes about 12 bytes for each


class Matching:
    """`k` is how many people each submission will be given. `warnings` says what was left out."""

    def __init__(
        self,
        snapshot: Snapshot,
        submissions: Sequence[str | int | Paper],
        k: int,
        pool: Iterable[PoolMember] | None = None,
        conflicts: Iterable[tuple[object, object]] = (),
        keep_conflicts: bool = False,
        coauthor_years: int = COAUTHOR_YEARS,
        among: Filter = EVERY_PAPER,
    ) -> None:
        if not submissions:
            raise P2VError("Give a submission: a paper's id, or a draft.")
        if coauthor_years < 0:
            raise P2VError(f"Co-authors conflict for 0 years or more, not {coauthor_years}.")
        self.warnings: list[str] = []
        self._snapshot, self._k, self._has_pool = snapshot, Page(k).k, pool is not None
        self.submissions = asked = submissions_of(snapshot, submissions)
        self._warn("The library knows nothing of", [s.id for s in asked if s.is_blank])
        listed, others = by_submission(snapshot, asked, conflicts)
        self._warn("Conflicts are listed for what is no submission:", others)
        self._coauthorship = None if keep_conflicts else Coauthorship(snapshot, coauthor_years)
        if self._coauthorship:
            lead = "Only listed conflicts are known where no author is named:"
            self._warn(lead, [s.id for s in asked if not s.authors])
        allowed = among.mask(snapshot)
        people = self._near(allowed, listed) if pool is None else self._of_pool(pool)
        self._people = people = self._with_papers(people, allowed)
        if len(asked) * len(people) > MOST_PAIRS:
            raise P2VError(
                f"{len(asked):,} submissions and {len(people):,} reviewers make more than "
                f"{MOST_PAIRS:,} pairs. Give fewer submissions, or a smaller pool."
            )
        times = Counter(one.id for one in people)
        self.reviewers = [p.id if times[p.id] == 1 else f"{p.id} ({p.paper})" for p in people]
        self._affinity = Affinity(snapshot, [one.papers for one in people])
        self.scores = self._scored(listed)  # minus infinity for a conflict
        self._reason = cache(self._wrote)

    def rankings(self) -> list[Reviewers]:
        """A submission of which the library knows nothing gets nobody."""
        found = []
        for one, scores in zip(self.submissions, self.scores, strict=True):
            found.append(self._described(one, scores[:0] if one.is_blank else scores))
        return found

    def assignment(self, load: int | None) -> list[Reviewers]:
        """`load` holds for those without their own. By default it is the least even share."""
        ids, people = [one.id for one in self.submissions], self._people
        times = Counter(one.id if one.row is None else one.row for one in self.submissions)
        if twice := [s.id for s in self.submissions if times[s.id if s.row is None else s.row] > 1]:
            raise P2VError(f"A submission is assigned once, and these repeat: {some_of(twice)}.")
        if load is None:
            own = [min(one.load, len(ids)) for one in people if one.load is not None]
            share = (self._k * len(ids) - sum(own)) / (len(people) - len(own) or 1)
            load = max(math.ceil(share), 1)
        if load < 1:
            raise P2VError(f"A load is at least 1 submission, not {load}.")
        loads = np.array([min(load if p.load is None else p.load, len(ids)) for p in people])
        chosen = assign(self.scores, self._k, loads, ids, self.reviewers)
        return [
            self._described(one, np.where(mask, scores, -np.inf))
            for one, scores, mask in zip(self.submissions, self.scores, chosen, strict=True)
        ]

    def _scored(self, listed: list[list[str]]) -> Vectors:
        asked, block = self.submissions, self._affinity.block
        scores = np.empty((len(asked), len(self._people)), np.float32)
        for start in range(0, len(asked), block):
            scores[start : start + block] = self._affinity.scores(asked[start : start + block])
        conflicts, index = Conflicts(self._snapshot, self._people), self._snapshot.author_names
        named = {name: conflicts.named(name, self._has_pool) for name in chain(*listed)}
        unmet = (name for name, places in named.items() if not places)
        unknown = [name for name in unmet if self._has_pool or not index.called(name)]
        self._warn("Conflicts are listed for someone unknown:", unknown)
        for one, names, row in zip(asked, listed, scores, strict=True):
            row[[place for name in names for place in named[name]]] = -np.inf
            if self._coauthorship:
                row[conflicts.found(one, self._coauthorship.around(one)[1])] = -np.inf
        return scores

    def _of_pool(self, pool: Iterable[PoolMember]) -> list[Candidate]:
        people, unknown = candidates.of_pool(self._snapshot, pool)
        if not people:
            raise P2VError("The pool holds nobody.")
        self._warn("The pool lists papers that the library lacks:", unknown)
        return people

    def _near(self, allowed: Mask | None, listed: list[list[str]]) -> list[Candidate]:
        if not self._snapshot.authors.keys.count:
            raise P2VError("The library's papers name no authors. Give a pool of reviewers.")
        people: list[Identity] = []
        for one, names in zip(self.submissions, listed, strict=True):
            barred = np.r_[self._coauthorship.around(one)] if self._coauthorship else as_rows([])
            wanted = 2 * self._k + SPARE_PEOPLE + len(names)
            people += candidates.near(self._snapshot, one, wanted, allowed, barred)
        return candidates.of_people(self._snapshot, people)

    def _with_papers(self, people: list[Candidate], allowed: Mask | None) -> list[Candidate]:
        def counted(papers: Rows) -> Rows:
            papers = papers if allowed is None else papers[allowed[papers]]
            papers = self._snapshot.library.suggestions.among(papers)
            return papers[~self._snapshot.model.blank(papers)]

        people = [one._replace(papers=counted(one.papers)) for one in people]
        which = "in the library" if allowed is None else "that passes the filter"
        if self._has_pool:
            without = [one.id for one in people if not len(one.papers)]
            self._warn(f"Reviewers are left out who have no paper {which}:", without)
        if not (people := [one for one in people if len(one.papers)]):
            who = "of the pool" if self._has_pool else "without a conflict"
            raise P2VError(" ".join([f"Nobody {who} has a paper {which}.", *self.warnings]))
        return people

    def _described(self, submission: Submission, scores: Vectors) -> Reviewers:
        results = []
        for at in best(scores, self._k).tolist():
            person = self._people[at]
            nearest = self._affinity.nearest(submission, at, PAPERS_AS_REASONS).tolist()
            result = Reviewer(
                id=person.id,
                score=round(float(scores[at]), 6),
                name=person.name,
                papers=len(person.papers),
                nearest=[self._snapshot.ids.names[row] for row in nearest],
                why=[*map(self._reason, nearest)],
            )
            if person.paper:
                result["paper"] = person.paper
            results.append(result)
        total = int(np.isfinite(scores).sum()) if self._has_pool else len(results)
        return Reviewers(results, total, submission.id)

    def _wrote(self, row: int) -> str:
        title = self._snapshot.catalogue[row].get("title")
        return f"wrote “{title}”" if title else f"wrote {self._snapshot.ids.names[row]}"

    def _warn(self, lead: str, names: list[str]) -> None:
        if names:
            self.warnings.append(f"{lead} {some_of(names)}.")
