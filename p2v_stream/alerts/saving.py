"""What an interest must be, to be saved."""

from p2v_stream.alerts.recent import present_of
from p2v_stream.answers.filters import Filter
from p2v_stream.errors import P2VError
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.interests import Interest

DEFAULT_PER_WEEK, FEWEST_PER_WEEK, MOST_PER_WEEK = 5, 0.1, 1000
LONGEST_NAME, LONGEST_TEXT, MOST_SEEDS = 200, 20_000, 1000


def checked_interest(
    snapshot: Snapshot,
    name: str,
    papers: list[str | int],
    text: str | None,
    per_week: float,
    among: Filter,
) -> Interest:
    name, text = name.strip(), (text or "").strip()
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise P2VError(f"An interest's name is one line of 1 to {LONGEST_NAME} characters.")
    if not FEWEST_PER_WEEK <= per_week <= MOST_PER_WEEK:
        raise P2VError(f"Ask for {FEWEST_PER_WEEK} to {MOST_PER_WEEK:,} papers a week.")
    if len(papers) > MOST_SEEDS or len(text) > LONGEST_TEXT:
        raise P2VError(
            f"An interest has at most {MOST_SEEDS:,} papers and {LONGEST_TEXT:,} characters."
        )
    text = text.encode(errors="replace").decode()
    if not (papers or snapshot.library.analyser.tokens(text)):
        raise P2VError("An interest needs the ids of some papers, or a text with a telling word.")
    among.check(snapshot)
    return Interest(
        name=name,
        papers=list(dict.fromkeys(snapshot.ids.names[snapshot.row_of(one)] for one in papers)),
        text=text or None,
        per_week=per_week,
        arrivals=len(snapshot.library.arrivals.values),
        present=present_of(snapshot.library),
        **{name: value for name, value in among.arguments().items() if value},
    )
