"""The main job, shown with no servers."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.related import related
from p2v_stream.cli.terminal import plain, print_answer, progress_bars
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Rejection, to_delta
from p2v_stream.events.schema import Paper
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.synthetic import synthetic_papers
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import load_settings
from p2v_stream.snapshot.snapshot import Snapshot

SAMPLE_PAPERS = 3000


def demo(
    file: Annotated[Path | None, typer.Argument(help="A real library, as JSON Lines")] = None,
) -> None:
    """Stream a library in, add one more paper, and show its neighbours."""
    reading = Reading(file or synthetic_papers(SAMPLE_PAPERS))
    events = [entry.event for entry in reading if not isinstance(entry.event, Rejection)]
    reading.check()
    records = Counter(event.id for event in events if isinstance(event, Paper))
    once = [event for event in events if isinstance(event, Paper) and records[event.id] == 1]
    if len(once) < 2:
        raise P2VError("The demo needs a library of at least two papers.")
    newcomer = once[-1]

    print(f"Streaming {file or 'a synthetic library: its papers and authors are made up'}.")
    engine, started = Engine(load_settings({})), time.perf_counter()
    with progress_bars() as progress:
        feeding.stream(engine, (to_delta(e) for e in events if e is not newcomer), progress)
        feeding.settle(engine, progress)
    counts = engine.library.counts()
    print(
        f"Trained on {counts['papers']:,} papers and {counts['citations']:,} citations "
        f"in {time.perf_counter() - started:.1f} s."
    )

    print(f"\nA new paper arrives: {plain(newcomer.id)} {plain(newcomer.title or '')}")
    started = time.perf_counter()
    engine.published(engine.apply([to_delta(newcomer)]).arrived)
    took = time.perf_counter() - started
    print(f"It had its vector in {took * 1000:.1f} ms, before any training. Its neighbours:\n")
    print_answer(related(Snapshot(engine), [newcomer.id], 5, "cosine", EVERY_PAPER), json=False)


PANEL, COMMANDS = "On files", (demo,)
