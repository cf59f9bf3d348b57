"""Takes the library's arrivals in order, and finds the interests that each matches."""

import logging
import time
from collections.abc import Generator, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from p2v_stream.alerts import recent
from p2v_stream.alerts.features import Papers
from p2v_stream.alerts.profiles import Profile, Profiles
from p2v_stream.errors import P2VError
from p2v_stream.library.dates import UNDATED, today
from p2v_stream.library.ids import Status
from p2v_stream.model.model import Model
from p2v_stream.state.alerts import AlertFile, Match, MatchedSoFar
from p2v_stream.state.database import WAIT_SECONDS
from p2v_stream.state.interests import InterestFile
from p2v_stream.storage.arrays import Rows

BLOCK = 256  # interests that are prepared together, and again when one of them changes
GROUP, ARRIVALS_READ = 64, 4096  # at a time: the papers that are matched, and those looked at
NEW_DAYS = 90  # a paper that was published longer before the library's present is a backfill
UNDATED_DAYS = 28  # over which undated papers are counted
STALE = 0.1  # once the recent papers or the training have grown so much, thresholds are set again
UNDATED_GROWTH, FEW_UNDATED = 1.5, 5  # and once the count of undated papers has
RECORDED_TOGETHER, MOST_COUNTED = 10_000, 1 << 20

log = logging.getLogger(__name__)


class Group(NamedTuple):
    """Matches, and the progress to record with them."""

    matches: list[Match]
    profiles: list[Profile]  # of each match
    progress: MatchedSoFar


class _Block(NamedTuple):
    numbers: list[int]
    profiles: Profiles


class _Counts(NamedTuple):
    arrivals: int
    undated: int  # of the last days' arrivals
    pairs_trained: int


class Matcher:
    """It only reads. Its generators yield after each short step, and the model may change then."""

    def __init__(self, model: Model, folder: Path, wait_seconds: float = WAIT_SECONDS) -> None:
        self.model = model  # a later opening of the same library may take its place
        self._interests = InterestFile(folder, wait_seconds)
        self._progress = progress = AlertFile(folder, wait_seconds).progress()
        progress.arrivals = min(progress.arrivals, self._n_arrivals)  # if the library lost some
        self._blocks: dict[int, _Block] = {}
        self._versions: dict[int, list[tuple[int, int]]] = {}  # of each block's interests
        self._revision: tuple[int, ...] = (0, 0)
        self._recent: list[Papers] = []
        self._sampled_at = _Counts(0, 0, 0)

    @property
    def is_stale(self) -> bool:
        """Training moves the interests' vectors, and undated papers change the weekly rate."""
        if not self._blocks:
            return False
        now, then = self._counts(), self._sampled_at
        return (
            self._has_turned_over(STALE)
            or now.pairs_trained > (1 + STALE) * then.pairs_trained
            or now.undated > UNDATED_GROWTH * then.undated + FEW_UNDATED
        )

    def groups(self) -> Iterator[Group | None]:
        """Matches all that is waiting when it begins."""
        end = self._n_arrivals  # first: an interest that is added later is for later papers
        while True:
            yield from self._follow_interests()
            if not self._blocks or self._progress.arrivals >= end:
                return
            if sum(map(len, self._recent)) < recent.SAMPLED / 2 and self._has_turned_over(1):
                yield from self.recalibrate()  # a young library soon outgrows its thresholds
            group = yield from self._next_group(end)
            yield group

    def recalibrate(self) -> Iterator[None]:
        """Matching may go on meanwhile."""
        yield from self._sample()
        for key, block in [*self._blocks.items()]:
            prepared = yield from self._prepared(key)
            if prepared and self._blocks.get(key) is block:
                self._blocks[key] = prepared

    def _follow_interests(self) -> Iterator[None]:
        if (revision := self._interests.revision()) == self._revision:
            return
        saved = {k: [*vs] for k, vs in groupby(self._interests.versions(), lambda v: v[0] // BLOCK)}
        if saved and not self._blocks:
            self._skip_to(saved[min(saved)][0][0])
            yield from self._sample()
        for key in sorted({*saved, *self._blocks}):
            if key not in self._blocks or self._versions.get(key) != saved.get(key):
                if prepared := (yield from self._prepared(key)):
                    self._blocks[key] = prepared
                else:
                    self._blocks.pop(key, None)
                self._versions[key] = saved.get(key, [])
        self._revision = revision

    def _skip_to(self, number: int) -> None:
        """What came before the oldest interest is of no use."""
        progress = self._progress
        for oldest in self._interests.between(number, number + 1).values():
            progress.arrivals = min(max(progress.arrivals, oldest.arrivals), self._n_arrivals)
            progress.present = max(progress.present, oldest.present)

    def _sample(self) -> Iterator[None]:
        counts = self._counts()
        self._recent = yield from recent.latest_papers(self.model)
        self._sampled_at = counts

    def _counts(self) -> _Counts:
        undated = sum(self._progress.undated.values())
        return _Counts(self._n_arrivals, undated, self.model.pairs_trained.total())

    def _prepared(self, key: int) -> Generator[None, None, _Block | None]:
        interests, each = self._interests.between(key * BLOCK, (key + 1) * BLOCK), []
        for interest in interests.values():
            each.append(Profile.of(self.model, interest))
            yield
        if not each:
            return None
        profiles = Profiles(each)
        yield from profiles.calibrate(self._recent, self._a_week())
        return _Block([*interests], profiles)

    def _a_week(self) -> float:
        """The undated papers that still wait count too, as a whole file of them may."""
        waiting = self.model.library.arrivals.values[self._progress.arrivals :][-MOST_COUNTED:]
        days = self.model.library.dates.days.values[waiting]
        return recent.papers_a_week(self.model.library, self._undated_with(days))

    def _next_group(self, end: int) -> Generator[None, None, Group]:
        library, start, present = (
            self.model.library,
            self._progress.arrivals,
            self._progress.present,
        )
        now = recent.present_of(library)
        rows = library.arrivals.values[start : min(start + ARRIVALS_READ, end)]
        days = library.dates.days.values[rows]
        is_new = (days == UNDATED) | (days >= min(present or now, now) - NEW_DAYS)
        places = np.flatnonzero(is_new & np.isin(rows, library.ids.having(Status.PAPER, rows)))
        count = len(rows) if len(places) <= GROUP else int(places[GROUP])
        places = places[:GROUP]
        arrival_of = dict(zip(rows[places].tolist(), (start + places).tolist(), strict=True))
        papers = Papers(self.model, np.fromiter(arrival_of, np.int32))
        progress = MatchedSoFar(
            arrivals=start + count,
            present=now if start + count == end else present,
            undated=self._undated_with(days[places]),
        )
        group, moment = Group([], [], progress), time.time()
        for block in [*self._blocks.values()] if len(papers) else []:
            yield
            for at, place, score in block.profiles.hits(papers):
                profile, row = block.profiles.profiles[at], int(papers.rows[place])
                is_later = arrival_of[row] >= profile.interest.arrivals
                if is_later and not profile.has_version_of(self.model.library, row):
                    group.matches.append(Match(block.numbers[at], papers.ids[place], score, moment))
                    group.profiles.append(profile)
        self._progress = progress.model_copy()
        return group

    def _undated_with(self, days: Rows) -> dict[int, int]:
        now, before = today(), self._progress.undated
        counts = {day: count for day, count in before.items() if day > now - UNDATED_DAYS}
        if count := int(np.count_nonzero(days == UNDATED)):
            counts[now] = counts.get(now, 0) + count
        return counts

    def _has_turned_over(self, share: float) -> bool:
        return self._n_arrivals - self._sampled_at.arrivals > share * sum(map(len, self._recent))

    @property
    def _n_arrivals(self) -> int:
        return len(self.model.library.arrivals.values)


def match_waiting(model: Model, folder: Path) -> None:
    """Records the matches of all papers that wait, for a writer that has no Kafka."""
    file, unsaved, group = AlertFile(folder), list[Match](), None
    try:
        for group in filter(None, Matcher(model, folder).groups()):
            unsaved += group.matches
            if len(unsaved) > RECORDED_TOGETHER:
                file.record(unsaved, group.progress)
                unsaved = []
        if group:
            file.record(unsaved, group.progress)
    except P2VError as error:
        log.warning("%s The new papers are saved, and the next run matches them.", error)
