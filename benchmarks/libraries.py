"""Generated libraries, kept in the user's cache as a million papers take minutes to make."""

import json
import os
from itertools import islice
from pathlib import Path

from xopen import xopen

from p2v_stream.events.delta import Delta, to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.formats.synthetic import synthetic_papers
from p2v_stream.model import feeding
from p2v_stream.model.schedule import Schedule
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "p2v-stream/benchmarks"
LATER_PAPERS = 41_000
MOST_PAIRS = 300_000_000  # enough to move every row; these libraries are timed, not scored


def generated(n_papers: int) -> tuple[StateFolder, list[bytes]]:
    """A library's folder, and the papers that would arrive next as JSON."""
    folder, later = StateFolder(CACHE / str(n_papers)), CACHE / f"{n_papers}-later.jsonl"
    if not folder.exists():
        papers, state = synthetic_papers(n_papers + LATER_PAPERS), folder.load_to_write(Settings())
        engine = state.engine
        feeding.load(engine, (to_delta(to_event(paper)) for paper in islice(papers, n_papers)))
        engine.restart(engine.settings)
        engine.schedule = Schedule(min(engine.schedule.owed, MOST_PAIRS))
        feeding.settle(engine)
        with folder.lock():
            later.write_text("".join(json.dumps(paper) + "\n" for paper in papers))
            folder.save(state)
    return folder, later.read_bytes().splitlines()


def as_deltas(lines: list[bytes]) -> list[Delta]:
    return [to_delta(to_event(json.loads(line))) for line in lines]


def records_in(file: Path) -> list[dict]:
    with xopen(file, "rb") as lines:
        return [json.loads(line) for line in lines]
