"""The main job, shown with no Kafka or Redis, and then the page."""

import logging
import shlex
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NoReturn

import typer

from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.related import related
from p2v_stream.cli.browser import open_page, person_is_present
from p2v_stream.cli.commands.serve import HOST, PORT, has_web_extra
from p2v_stream.cli.input_library import cached_library, short_name
from p2v_stream.cli.invented import invented_papers
from p2v_stream.cli.terminal import plain, print_answer, progress_bars
from p2v_stream.errors import P2VError, install_command
from p2v_stream.events.delta import Rejection, to_delta
from p2v_stream.events.schema import Event, Paper
from p2v_stream.formats.reading import Reading
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.settings import load_settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.folder import StateFolder
from p2v_stream.state.run import Run


def demo(
    file: Annotated[Path | None, typer.Argument(help="Your own export, in any format")] = None,
) -> None:
    """Stream a library in, add one more paper, show its neighbours, and lead to the page."""
    reading = Reading(file or invented_papers())
    events = [entry.event for entry in reading if not isinstance(entry.event, Rejection)]
    reading.check()
    records = Counter(event.id for event in events if isinstance(event, Paper))
    once = [event for event in events if isinstance(event, Paper) and records[event.id] == 1]
    if len(once) < 2:
        raise P2VError("The demo needs a library of at least two papers.")

    print(f"Streaming {file or 'an invented library: none of its papers or authors is real'}.")
    state = cached_library(f"demo-{short_name(file)}" if file else "demo")
    state.parent.mkdir(parents=True, exist_ok=True)
    # The last demo may still be served, and NFS then keeps its files and their folders.
    with TemporaryDirectory(dir=state.parent, ignore_cleanup_errors=True) as scratch:
        folder = StateFolder(Path(scratch) / "library")
        with folder.lock():
            library = folder.load_to_write(load_settings({}))
            _show_an_arrival(library.engine, events, newcomer=once[-1])
            Run(folder, library).commit()
        if state.exists():
            state.rename(Path(scratch) / "last")
        folder.path.rename(state)

    if person_is_present() and has_web_extra():
        _serve(state)
    print("\nTo explore this library in a browser, run\n")
    if not has_web_extra():
        print(f"    {install_command('web')}")
    print(f"    {shlex.join([_program(), 'serve', '--state', str(state)])}")
    print(f"\nand open http://{HOST}:{PORT}")


def _show_an_arrival(engine: Engine, events: list[Event], newcomer: Paper) -> None:
    started = time.perf_counter()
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
    neighbours = related(Snapshot(engine), [newcomer.id], 5, "cosine", EVERY_PAPER)
    print_answer(list(neighbours), json=False)  # without its total, as the demo has no next page
    feeding.settle(engine)


def _serve(state: Path) -> NoReturn:
    from p2v_stream.web.server import CannotListen, Server

    try:
        server = Server(state, HOST, PORT)
    except CannotListen:  # the demo has no --port to offer
        server = Server(state, HOST, 0)
    logging.getLogger("p2v_stream.web").setLevel(logging.WARNING)  # so the address stays last
    print(f"\nUntil you press Ctrl-C, you can explore this library at {server.url}", flush=True)
    open_page(server.url)
    server.run()


def _program() -> str:
    """After `make demo`, `p2v` is in .venv and not on the PATH."""
    return "p2v" if shutil.which("p2v") == sys.argv[0] else str(Path(sys.argv[0]).absolute())


PANEL, COMMANDS = "On files", (demo,)
