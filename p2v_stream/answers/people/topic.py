"""The papers on a topic, however it is worded."""

import numpy as np

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.vectors import encode
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.indexes.full_text.index import Found
from p2v_stream.indexes.full_text.positions import Field
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, best, unit

FIELDS = Field.TITLE, Field.BODY
MOST_MATCHES, BY_MEANING = 50_000, 200
BEST_MATCHES, FEW_MATCHES = 20, 5  # show where the topic lies
RAREST_PHRASE = 0.02  # of the papers with a topic's words, or it is no name of a subject
LEAST_CLOSENESS = 0.6  # of a match, or its words only meet by chance
SURE_FIT = 0.8  # of the best match's score: such words are no chance


def on_topic(snapshot: Snapshot, topic: str, among: Filter) -> tuple[Rows, Weights, str | None]:
    """The papers, how well each fits from 0 to 1, and the topic if it was respelt.

    They hold its words, in any order, and lie near its best matches. Others count too, for less, if
    they lie as near as those do. A topic with quotes or operators goes by its words alone.
    """
    if not topic.strip():
        raise P2VError("Give some words that name a topic.")
    found, allowed = snapshot.full_text.search(topic, FIELDS), among.mask(snapshot)
    if not found.knows_a_word:
        raise NoKnownWords.of(topic)
    fit = found.scores.astype(float) / found.scores.max(initial=1e-30)
    counts = snapshot.library.suggestions.allows(found.rows)
    counts &= True if allowed is None else allowed[found.rows]
    chosen = best(np.where(counts, fit, -np.inf), MOST_MATCHES)
    rows, fit = found.rows[chosen], fit[chosen]
    if len(found.rows) and not found.is_exact:
        rows, fit = _by_meaning(snapshot, found.corrected or topic, found, rows, fit, allowed)
    return rows, fit, found.corrected


def _by_meaning(
    snapshot: Snapshot, topic: str, found: Found, rows: Rows, fit: Weights, allowed: Mask | None
) -> tuple[Rows, Weights]:
    phrased, scores = snapshot.full_text.with_phrase(topic, FIELDS)
    is_a_name = len(phrased) >= RAREST_PHRASE * len(found.rows)
    matches, scores = (phrased, scores) if is_a_name else (found.rows, found.scores)
    leading = snapshot.model.published(matches[best(scores, BEST_MATCHES)])
    vector: Vectors = unit(leading.sum(axis=0))
    if found.is_partial or len(leading) < FEW_MATCHES:  # they then show only a part of it
        vector = unit(vector + encode(snapshot.model, [snapshot.full_text.respelt(topic)])[0])
    typical = max(float(np.median(leading @ vector)), 1e-6)

    def closeness(papers: Rows) -> Vectors:
        return snapshot.model.published(papers) @ vector / typical

    near = np.setdiff1d(snapshot.nearest.search(vector, BY_MEANING, allowed), found.rows)
    near, close = near[closeness(near) > 1], closeness(rows)
    is_kept = (close >= LEAST_CLOSENESS) | (fit >= SURE_FIT) | np.isin(rows, phrased)
    fit = (fit * close.clip(LEAST_CLOSENESS, 1))[is_kept]
    least = found.scores.min() / found.scores.max()
    return np.r_[rows[is_kept], near], np.r_[fit, np.full(len(near), least)]
