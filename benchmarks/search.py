"""Known-item search: titles spoilt as memory and fingers spoil them, against SQLite's FTS5."""

import random
import re
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from benchmarks.libraries import generated, records_in
from p2v_stream import P2V
from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.listing import Page
from p2v_stream.answers.search import search
from p2v_stream.errors import NoKnownWords
from p2v_stream.indexes.full_text.positions import Field, text_of
from p2v_stream.indexes.full_text.words import STOP_WORDS
from p2v_stream.library.ids import Status
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.folder import State, StateFolder

QUERIES = 500
PEER_WORK = 15_000_000  # queries times papers, as it takes up to seconds in a large library
SHORTEST_MISTYPED = 4  # letters

Words = list[str]
Figures = Iterator[dict[str, object]]


def known_items(file: Path, n_papers: int) -> Figures:
    """Titles are drawn evenly from a real library, and only the paper itself counts as found.

    It is filled up to `n_papers` with papers made of its own words and names. That is a hard case,
    as each word of a query is then in many papers, but the vocabulary does not grow.
    """
    real = [paper for paper in records_in(file) if paper.get("title")]
    with tempfile.TemporaryDirectory() as folder:
        P2V(folder).train(chain(real, islice(_made_of(real), max(n_papers - len(real), 0))))
        yield from _compared(StateFolder(Path(folder)).load(Settings()), real, QUERIES)


def in_generated_library(n_papers: int) -> Figures:
    """Times alone: its titles are made of 60 words, and each title is that of hundreds."""
    state = generated(n_papers)[0].load(Settings())
    rows = random.Random(0).sample(range(n_papers), QUERIES)
    for figures in _compared(state, [*map(state.model.library.record, rows)], QUERIES // 5):
        yield {name: value for name, value in figures.items() if "top three" not in name}


def _compared(state: State, wanted: list[dict], n_queries: int) -> Figures:
    n_papers, names = state.model.library.ids.n_papers, state.model.library.ids.names
    with tempfile.TemporaryDirectory() as folder:
        cache, file = Path(folder, "cache"), Path(folder, "fts5")
        snapshot = Snapshot(state.model, cache, indexes=state.indexes)
        with closing(sqlite3.connect(file)) as db:
            yield {
                "papers": n_papers,
                "CPU seconds to index": _timed(_ask, snapshot, wanted[0]["title"])[0] / 1000,
                "MB": sum(path.stat().st_size for path in cache.iterdir()) / 1e6,
                "FTS5's seconds": _timed(_fill_fts5, db, snapshot)[0] / 1000,
                "FTS5's MB": file.stat().st_size / 1e6,
            }

            def ask_fts5(text: str) -> list[str]:
                return [names[row] for row in _ask_fts5(db, text)]

            for kind, queries in _spoilt_titles(wanted, n_queries):
                some = queries[: max(PEER_WORK // n_papers, 1)]
                yield {"title": kind, "by": "p2v"} | _scores(partial(_ask, snapshot), queries)
                yield {"title": kind, "by": "FTS5"} | _scores(ask_fts5, some)


def _scores(ask: Callable[[str], list[str]], queries: list[tuple[str, str]]) -> dict[str, object]:
    times, answers = zip(*(_timed(ask, text) for text, _ in queries), strict=True)
    hits = [paper in found for (_, paper), found in zip(queries, answers, strict=True)]
    return {
        "queries": len(queries),
        "in the top three": np.mean(hits),
        "CPU ms, median": np.median(times),
        "95th percentile": np.quantile(times, 0.95),
    }


def _spoilt_titles(papers: list[dict], count: int) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """For each way to spoil them: the queries, each with its paper's id."""
    rng, title_words = random.Random(0), [w for paper in papers for w in paper["title"].split()]

    def mistyped(words: Words) -> Words:
        long = [at for at, w in enumerate(words) if w.isalpha() and len(w) >= SHORTEST_MISTYPED]
        at = rng.choice(long) if long else None
        return [_with_typo(word, rng) if n == at else word for n, word in enumerate(words)]

    def shortened(words: Words) -> Words:
        """One word in five is dropped, and at least one from a title of three or more."""
        dropped = rng.sample(range(len(words)), max(len(words) // 5, len(words) > 2))
        return [word for at, word in enumerate(words) if at not in dropped]

    def misremembered(words: Words) -> Words:
        at = rng.randrange(len(words))
        return [*words[:at], rng.choice(title_words), *words[at + 1 :]]

    kinds: dict[str, list[Callable[[Words], Words]]] = {
        "as it is": [],
        "a typo": [mistyped],
        "dropped words": [shortened],
        "dropped words and a typo": [shortened, mistyped],
        "dropped words and two typos": [shortened, mistyped, mistyped],
        "a wrong word": [misremembered],
    }
    for kind, spoilers in kinds.items():
        queries = []
        for paper in rng.sample(papers, min(count, len(papers))):
            words = paper["title"].split()
            for spoil in spoilers:
                words = spoil(words)
            queries.append((" ".join(words), paper["id"]))
        yield kind, queries


def _with_typo(word: str, rng: random.Random) -> str:
    """A letter is dropped, added or changed, or two are swapped."""
    at, letter = rng.randrange(len(word) - 1), rng.choice(ascii_lowercase)
    start, end = word[:at], word[at:]
    return start + rng.choice([end[1:], letter + end, letter + end[1:], end[1] + end[0] + end[2:]])


def _made_of(real: list[dict]) -> Iterator[dict]:
    """Each has the date and the lengths of a real paper, and words at their real frequencies."""
    rng = random.Random(0)
    words = {
        field: [word for paper in real for word in paper.get(field, "").split()]
        for field in ("title", "abstract")
    }
    authors = [author for paper in real for author in paper.get("authors", ())]
    for number, like in enumerate(iter(lambda: rng.choice(real), None)):
        yield {
            "id": f"generated-{number}",
            "authors": rng.choices(authors, k=len(like.get("authors", ()))),
            "published": like.get("published"),
        } | {
            field: " ".join(rng.choices(pool, k=len(like.get(field, "").split())))
            for field, pool in words.items()
        }


def _ask(snapshot: Snapshot, text: str) -> list[str]:
    with suppress(NoKnownWords):
        return [result["id"] for result in search(snapshot, text, Page(3), False, EVERY_PAPER)]
    return []


def _fill_fts5(db: sqlite3.Connection, snapshot: Snapshot) -> None:
    rows = snapshot.ids.having(Status.PAPER).tolist()
    records = zip(rows, map(snapshot.catalogue.__getitem__, rows), strict=True)
    db.execute(
        "CREATE VIRTUAL TABLE papers USING fts5(title, byline, body, content='', tokenize=porter)"
    )
    with db:
        db.executemany(
            "INSERT INTO papers(rowid, title, byline, body) VALUES (?, ?, ?, ?)",
            ((row, *(text_of(record, field) for field in Field)) for row, record in records),
        )


def _ask_fts5(db: sqlite3.Connection, text: str) -> list[int]:
    """By BM25 with the same weights of fields: papers with all words or, if none has, with any."""
    words = [f'"{word}"' for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS]
    query = "SELECT rowid FROM papers(?) ORDER BY bm25(papers, 4, 4, 1) LIMIT 3"
    for operator in (" AND ", " OR "):
        if found := db.execute(query, [operator.join(words) or '""']).fetchall():
            break
    return [row for (row,) in found]


def _timed(function: Callable, *arguments: object) -> tuple[float, list[str]]:
    """In milliseconds of CPU time."""
    start, result = time.process_time(), function(*arguments)
    return 1000 * (time.process_time() - start), result
