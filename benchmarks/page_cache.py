"""Answers when part of the mapped files is not in the page cache."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.libraries import generated
from p2v_stream import P2V

PAPERS, QUESTIONS, CHUNK = 600_000, 9, 2 << 20


def cold_answers() -> Iterator[dict[str, object]]:
    """Before each question a share of the files is dropped from the cache, in random chunks. That
    is harsher than a shortage of memory, under which the pages that are used most would stay.
    """
    (folder, later), rng = generated(PAPERS), np.random.default_rng(0)
    questions = {
        "similar": lambda library, at: library.similar(f"synthetic-{rng.integers(PAPERS)}"),
        "first vector": lambda library, at: library.infer(json.loads(later[at])),
    }
    for name, ask in questions.items():
        for missing in (0, 0.1, 0.5, 1):
            seconds, read = [], 0
            for at in range(QUESTIONS):
                _cache_all_but(folder.blocks, missing, rng)
                (library := P2V(folder.path)).paper("synthetic-0")  # opens it
                before, started = _bytes_read(), time.perf_counter()
                ask(library, at)
                seconds.append(time.perf_counter() - started)
                read += _bytes_read() - before
                del library  # a page that is mapped cannot be dropped
            yield {
                "question": name,
                "share not cached": float(missing),
                "median ms": 1000 * np.median(seconds),
                "MB read": read / QUESTIONS / 1e6,
            }


def _cache_all_but(blocks: Path, missing: float, rng: np.random.Generator) -> None:
    for path in blocks.iterdir():
        with path.open("rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)  # so nothing is read ahead
            for start in range(0, path.stat().st_size, CHUNK):
                if rng.random() < missing:
                    os.posix_fadvise(file.fileno(), start, CHUNK, os.POSIX_FADV_DONTNEED)
                else:
                    os.pread(file.fileno(), CHUNK, start)


def _bytes_read() -> int:
    return int(Path("/proc/self/io").read_text().partition("read_bytes: ")[2].split()[0])
