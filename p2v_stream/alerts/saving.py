"""Makes and changes interests, and says what one must be."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from p2v_stream.alerts.recent import present_of
from p2v_stream.answers.feed.judged import MOST_DISMISSED, Ids, Judged, is_withdrawn
from p2v_stream.answers.filters import Filter
from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.alerts import AlertFile
from p2v_stream.state.interests import Interest, InterestFile

DEFAULT_PER_WEEK, FEWEST_PER_WEEK, MOST_PER_WEEK = 5, 0.1, 1000
LONGEST_NAME, LONGEST_TEXT, MOST_SEEDS = 200, 20_000, 1000


@dataclass(frozen=True)
class Change:
    """Papers are added to their list, and leave the other. What is not given stays as it is."""

    papers: Ids = ()
    unlike: Ids = ()
    forget: Ids = ()
    text: str | None = None
    per_week: float | None = None
    filters: Mapping[str, Any] = field(default_factory=dict)


def new_interest(snapshot: Snapshot, name: str, change: Change) -> Interest:
    if not (0 < len(name := name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise P2VError(f"An interest's name is one line of 1 to {LONGEST_NAME} characters.")
    library = snapshot.library
    start = {"arrivals": len(library.arrivals.values), "present": present_of(library)}
    return changed(snapshot, change, Interest(name=name, per_week=DEFAULT_PER_WEEK, **start))


def changed(snapshot: Snapshot, change: Change, interest: Interest) -> Interest:
    """A deleted paper stays in its list, as it may return."""
    text = (interest.text or "") if change.text is None else change.text.strip()
    per_week = interest.per_week if change.per_week is None else change.per_week
    if not FEWEST_PER_WEEK <= per_week <= MOST_PER_WEEK:
        raise P2VError(f"Ask for {FEWEST_PER_WEEK} to {MOST_PER_WEEK:,} papers a week.")
    _check_size(change.papers, change.unlike, text)
    Judged.of(snapshot, change.papers, change.unlike)  # which refuses unknown ids
    kept, dismissed, forgotten, were_kept, were_dismissed = (
        dict.fromkeys(_present_name(snapshot, id) for id in ids)
        for ids in (change.papers, change.unlike, change.forget, interest.papers, interest.unlike)
    )
    leaving = forgotten | dismissed
    papers = dict.fromkeys(id for id in were_kept if id not in leaving) | kept
    unlike = [id for id in were_dismissed | dismissed if id not in papers and id not in forgotten]
    _check_size([*papers], unlike, text)
    text = text.encode(errors="replace").decode()
    if not (papers or snapshot.library.analyser.tokens(text)):
        raise P2VError("An interest needs the ids of some papers, or a text with a telling word.")
    Filter.of(change.filters).check(snapshot)
    filters = Filter.of({**interest.filters, **change.filters}).arguments()
    return Interest(
        **interest.model_dump(include={"name", "arrivals", "present"}),
        papers=[*papers],
        unlike=unlike,
        text=text or None,
        per_week=per_week,
        **{name: value for name, value in filters.items() if value},
    )


def remove(folder: Path, name: str) -> Interest:
    number, interest = InterestFile(folder).named(name)
    InterestFile(folder).remove(number)
    AlertFile(folder).forget(number)
    return interest


def described(interest: Interest) -> dict[str, Any]:
    own = interest.model_dump(exclude={"arrivals", "present"})
    return own | Filter.of(interest.filters).arguments()


def skipped_in(snapshot: Snapshot, interest: Interest) -> list[str]:
    return [id for id in interest.papers + interest.unlike if is_withdrawn(snapshot, id)]


def _present_name(snapshot: Snapshot, paper: str | int) -> str:
    row = snapshot.ids.find(name := canonical_id(str(paper)))
    return name if row is None else snapshot.ids.names[row]


def _check_size(papers: Ids, unlike: Ids, text: str) -> None:
    if len(papers) > MOST_SEEDS or len(unlike) > MOST_DISMISSED or len(text) > LONGEST_TEXT:
        raise P2VError(
            f"An interest has at most {MOST_SEEDS:,} papers, {MOST_DISMISSED:,} dismissed ones "
            f"and {LONGEST_TEXT:,} characters."
        )
