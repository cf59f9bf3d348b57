"""Known-item search: real titles, spoilt as memory and fingers spoil them.

The generated libraries of the other benchmarks have made-up words and titles that repeat. So a
large library here is the real one among generated papers, whose titles, abstracts and authors are
drawn from the real ones' words. That is a hard case: every paper is of one field, so each word of
a query is in many. But the vocabulary stays that of the real library.
"""

import random
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from benchmarks.libraries import records_in
from p2v_stream.answers.filters import EVERY_PAPER
from p2v_stream.answers.listing import Page
from p2v_stream.answers.search import search
from p2v_stream.errors import NoKnownWords
from p2v_stream.events.delta import Delta
from p2v_stream.events.schema import to_event
from p2v_stream.indexes.stored import StoredIndexes
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.store import Store

QUERIES, BATCH, ARRIVALS = 500, 10_000, 1000
SHORTEST_MISTYPED = 4  # letters

Words = list[str]


def known_items(file: Path, n_papers: int, seed: int = 0) -> Iterator[dict[str, object]]:
    """Titles are drawn evenly from all real papers, and only the paper itself counts as found."""
    real = [paper for paper in records_in(file) if paper.get("title")]
    generated = _generated(real)
    with tempfile.TemporaryDirectory() as cache:
        snapshot = _untrained(Path(cache))
        _add(snapshot, real)
        while (lacking := n_papers - snapshot.ids.n_papers) > 0:
            _add(snapshot, [*islice(generated, min(lacking, BATCH))])
        before, (first, _) = _peak_mb(), _ask(snapshot, real[0]["title"])
        yield {
            "papers": snapshot.ids.n_papers,
            "seconds to index": first / 1000,
            "MB of index": sum(path.stat().st_size for path in Path(cache).iterdir()) / 1e6,
            "MB more at the peak, with mapped files": _peak_mb() - before,
        }
        yield from _spoilt_titles(snapshot, real, random.Random(seed))
        _add(snapshot, [*islice(generated, ARRIVALS)])
        _ask(snapshot, real[0]["title"])
        _add(snapshot, [late := next(generated)])
        yield {f"ms for the next arrival after {ARRIVALS}": _ask(snapshot, late["title"])[0]}


def _spoilt_titles(snapshot: Snapshot, real: list[dict], rng: random.Random) -> Iterator[dict]:
    title_words = [word for paper in real for word in paper["title"].split()]

    def mistyped(words: Words) -> Words:
        long = [at for at, w in enumerate(words) if w.isalpha() and len(w) >= SHORTEST_MISTYPED]
        at = rng.choice(long) if long else None
        return [_with_typo(word, rng) if n == at else word for n, word in enumerate(words)]

    def shortened(words: Words) -> Words:
        """One word in five is dropped, and at least one from a title of three or more."""
        n_dropped = max(len(words) // 5, len(words) > 2)
        dropped = rng.sample(range(len(words)), n_dropped)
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
        times, hits = [], []
        for paper in rng.sample(real, min(QUERIES, len(real))):
            words = paper["title"].split()
            for spoil in spoilers:
                words = spoil(words)
            milliseconds, found = _ask(snapshot, " ".join(words))
            times.append(milliseconds)
            hits.append(paper["id"] in found)
        yield {
            "title with": kind,
            "in the top three": np.mean(hits),
            "ms, median": np.median(times),
            "95th percentile": np.quantile(times, 0.95),
        }


def _with_typo(word: str, rng: random.Random) -> str:
    """A letter is dropped, added or changed, or two are swapped."""
    at, letter = rng.randrange(len(word) - 1), rng.choice(ascii_lowercase)
    start, end = word[:at], word[at:]
    return start + rng.choice([end[1:], letter + end, letter + end[1:], end[1] + end[0] + end[2:]])


def _generated(real: list[dict]) -> Iterator[dict]:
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


def _untrained(cache: Path) -> Snapshot:
    """Search reads no vectors."""
    model = Model(Settings())
    return Snapshot(model, cache, indexes=StoredIndexes(model, Store()))


def _add(snapshot: Snapshot, papers: list[dict]) -> None:
    changes = snapshot.library.apply(Delta(event=to_event(paper)) for paper in papers)
    snapshot.full_text.refresh(changes.arrived)


def _ask(snapshot: Snapshot, text: str) -> tuple[float, list[str]]:
    start, found = time.perf_counter(), []
    with suppress(NoKnownWords):
        found = search(snapshot, text, Page(3), False, EVERY_PAPER)
    return 1000 * (time.perf_counter() - start), [result["id"] for result in found]


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
