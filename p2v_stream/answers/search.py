"""Papers by their words or title, and words near a word."""

import numpy as np

from p2v_stream.answers.related import Years
from p2v_stream.answers.vectors import vectors_of
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.events.text import tokenise
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Mask, Rows, as_rows, best

CANDIDATES = 100


def search(snapshot: Snapshot, text: str, k: int, titles_only: bool, years: Years) -> list[Result]:
    """BM25, lifted a little by recent citations. A paper with the query as its title is first."""
    allowed = years.mask(snapshot)
    count = k + CANDIDATES if allowed is None else len(allowed)
    if not (found := snapshot.full_text.search(text, count, titles_only)):
        raise NoKnownWords.of(text)
    found = [match for match in found if allowed is None or allowed[match[0]]][: k + CANDIDATES]
    rows, scores = as_rows([row for row, _ in found]), np.array([score for _, score in found])
    scores *= 1 + 0.05 * np.log1p(snapshot.citations.of(rows))
    scores /= scores.max(initial=1e-30)
    return snapshot.results(rows, scores + has_title(snapshot, rows, text), k)


def has_title(snapshot: Snapshot, rows: Rows, text: str) -> Mask:
    """Whether each paper's title has just the stems of this text."""
    stems, records = tokenise(text), snapshot.catalogue
    found: Mask = snapshot.corpus.title_lengths(rows) == len(stems)
    found[found] = [tokenise(records[r].get("title", "")) == stems for r in rows[found].tolist()]
    return found


def near_word(snapshot: Snapshot, word: str, k: int) -> list[Result]:
    stems, vectors = vectors_of(snapshot.model, "words")
    # A stem that was shown as a result may not be its own stem.
    known = [stem for stem in (*tokenise(word), word) if stem in stems]
    if not known or len(tokenise(word)) > 1:
        raise P2VError(f"{word!r} is not one word of the library's vocabulary.")
    place = stems.index(known[0])
    scores = vectors @ vectors[place]
    scores[place] = -np.inf
    return [
        Result(id=stems[at], score=round(float(scores[at]), 6), title=None)
        for at in best(scores, k)
    ]
