"""Alerts for a reader who asks: those that were recorded, or the latest papers like some others."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import count, islice
from pathlib import Path

from p2v_stream.alerts import recent
from p2v_stream.alerts.profiles import Profile, Profiles
from p2v_stream.alerts.reasons import Alert, Reasons
from p2v_stream.library.dates import YEAR, today
from p2v_stream.library.library import Library
from p2v_stream.model.model import Model
from p2v_stream.model.steps import run_steps
from p2v_stream.state.alerts import AlertFile
from p2v_stream.state.interests import Interest, InterestFile
from p2v_stream.storage.arrays import as_rows

READ_AT_ONCE = 1000


def recorded(model: Model, folder: Path, name: str | None, k: int) -> list[Alert]:
    """Of one interest or of all, newest first. A paper since judged or withdrawn is left out."""
    interests = InterestFile(folder)
    chosen = None if name is None else interests.named(name)[0]

    @cache
    def profile_of(number: int) -> Profile | None:
        interest = interests.between(number, number + 1).get(number)
        return Profile.of(model, interest) if interest else None

    def alerts() -> Iterator[Alert]:
        seen = defaultdict[int, set[int]](set)  # by interest. Two papers may have been merged since
        for offset in count(0, READ_AT_ONCE):
            if not (matches := AlertFile(folder).latest(chosen, READ_AT_ONCE, offset)):
                return
            for number, paper, score, time in matches:
                row, profile = model.library.ids.find_paper(paper), profile_of(number)
                if row is None or not profile or model.library.ids.names[row] in profile.barred:
                    continue
                if _is_news(model.library, row, seen[number]):
                    yield Reasons(model, row).alert(profile, score, time)

    return list(islice(alerts(), k))


def latest_like(model: Model, folder: Path, interest: Interest, k: int) -> list[Alert]:
    """The recent papers that an interest would match, though it is not saved. Newest first."""
    profile, parts = (
        Profile.of(model, interest),
        run_steps(recent.latest_papers(model, today() + YEAR)),
    )
    profiles = Profiles([profile])
    a_week = recent.papers_a_week(model.library, AlertFile(folder).progress().undated)
    list(profiles.calibrate(parts, a_week))
    found = [
        (min(int(papers.days[at]) or today(), today()), int(papers.rows[at]), score)
        for papers in parts
        for _, at, score in profiles.hits(papers)
    ]
    library, seen = model.library, set[int]()
    alerts = (
        Reasons(model, row).alert(profile, score, _start_of(day))
        for day, row, score in sorted(found, reverse=True)
        if not profile.has_version_of(library, row) and _is_news(library, row, seen)
    )
    return list(islice(alerts, k))


def _is_news(library: Library, row: int, seen: set[int]) -> bool:
    """Whether a list may take this paper after those that were seen, to which it is added."""
    if row in seen or not len(library.suggestions.among(as_rows([row]))):
        return False
    seen.add(row)
    return not library.suggestions.is_version_of(row, seen)


def _start_of(day: int) -> float:
    return (day - datetime.date(1970, 1, 1).toordinal()) * 86400.0
