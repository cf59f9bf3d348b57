"""Papers by their words or title, and words near a word."""

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.events.text import tokenise
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows, best, in_blocks, unit

CANDIDATES = 100
WORDS_PER_BLOCK = 8192


def search(
    snapshot: Snapshot, text: str, page: Page, titles_only: bool, among: Filter
) -> Listing[Result]:
    """BM25, lifted a little by recent citations. A paper with the query as its title is first."""
    found = snapshot.full_text.search(
        text, page.end + CANDIDATES, titles_only, among.mask(snapshot)
    )
    if not found and not snapshot.full_text.search(text, 1, titles_only):
        raise NoKnownWords.of(text)
    rows, scores = as_rows([row for row, _ in found]), np.array([score for _, score in found])
    scores *= 1 + 0.05 * np.log1p(snapshot.citations.of(rows))
    scores /= scores.max(initial=1e-30)
    return page.of(snapshot, rows, scores + has_title(snapshot, rows, text))


def on_topic(snapshot: Snapshot, topic: str, most: int, among: Filter) -> tuple[Rows, Weights]:
    """The papers that are about a topic, and how well each matches it."""
    found = snapshot.full_text.search(topic, most, allowed=among.mask(snapshot))
    if not found and not snapshot.full_text.search(topic, 1):
        raise NoKnownWords.of(topic)
    return as_rows([row for row, _ in found]), np.array([score for _, score in found])


def has_title(snapshot: Snapshot, rows: Rows, text: str) -> Mask:
    """Whether each paper's title has just the stems of this text."""
    stems, records = tokenise(text), snapshot.catalogue
    found: Mask = snapshot.corpus.title_lengths(rows) == len(stems)
    found[found] = [tokenise(records[r].get("title", "")) == stems for r in rows[found].tolist()]
    return found


def near_word(snapshot: Snapshot, word: str, k: int) -> list[Result]:
    """By the vectors that are exported as "words", a block at a time."""
    model, words = snapshot.model, snapshot.corpus.words
    if not model.samplers.params.alpha + model.samplers.params.beta:
        raise P2VError("This library has no word vectors: it has no text, or its model uses none.")
    # A stem that was shown as a result may not be its own stem.
    known = snapshot.corpus.encode([*tokenise(word), word])
    if not known or len(tokenise(word)) > 1:
        raise P2VError(f"{word!r} is not one word of the library's vocabulary.")

    def vectors(rows: Rows) -> Vectors:
        return model.words.u.vectors[rows] + model.words.v.vectors[rows]

    rows = as_rows(np.flatnonzero(snapshot.corpus.counts.values))
    blocks = [rows[places] for places in in_blocks(len(rows), WORDS_PER_BLOCK)]
    mean = np.sum([vectors(block).sum(axis=0) for block in blocks], axis=0) / len(rows)
    [query] = unit(vectors(as_rows(known[:1])) - mean)
    scores = np.concatenate([unit(vectors(block) - mean) @ query for block in blocks])
    scores[rows == known[0]] = -np.inf
    return [
        Result(id=words[int(rows[at])], score=round(float(scores[at]), 6), title=None)
        for at in best(scores, k)
    ]
