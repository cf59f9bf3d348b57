"""Generated libraries, kept in the user's cache as a million papers take minutes to make."""

import json
import os
from itertools import islice
from pathlib import Path

from xopen import xopen

from benchmarks.synthetic import synthetic_papers
from benchmarks.title_library import title_lines
from p2v_stream import P2V
from p2v_stream.events.delta import Delta, to_delta
from p2v_stream.events.schema import to_event
from p2v_stream.state.folder import StateFolder

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "p2v-stream/benchmarks"
LATER_PAPERS = 41_000


def generated_file(n_papers: int, abstracts: bool = True) -> tuple[Path, list[bytes]]:
    """A file of papers, and those that would arrive next as JSON."""
    name = f"{n_papers}" if abstracts else f"{n_papers}-titles"
    file, later = CACHE / f"{name}.jsonl", CACHE / f"{name}-later.jsonl"
    if not (file.exists() and later.exists()):
        CACHE.mkdir(parents=True, exist_ok=True)
        count = n_papers + LATER_PAPERS
        lines = (
            (json.dumps(p) + "\n" for p in synthetic_papers(count))
            if abstracts
            else title_lines(count)
        )
        with file.open("w") as written:
            written.writelines(islice(lines, n_papers))
        later.write_text("".join(lines))
    return file, later.read_bytes().splitlines()


def generated(n_papers: int, abstracts: bool = True) -> tuple[StateFolder, list[bytes]]:
    """A library's folder, and the papers that would arrive next as JSON."""
    file, later = generated_file(n_papers, abstracts)
    folder = StateFolder(CACHE / f"library-{file.stem}")
    if not folder.exists():
        P2V(folder.path).train(file)
    return folder, later


def as_deltas(lines: list[bytes]) -> list[Delta]:
    return [to_delta(to_event(json.loads(line))) for line in lines]


def records_in(file: Path) -> list[dict]:
    with xopen(file, "rb") as lines:
        return [json.loads(line) for line in lines]
