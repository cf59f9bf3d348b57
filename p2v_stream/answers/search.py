"""Papers by their id, words, title or meaning, and words near a word."""

from itertools import chain

import numpy as np
from rapidfuzz.distance import Indel

from p2v_stream.answers.closeness import ENOUGH_HELD, PAPERS_COMPARED, is_far
from p2v_stream.answers.filters import Filter
from p2v_stream.answers.listing import Listing, Page
from p2v_stream.answers.meaning import joined, near_in_meaning
from p2v_stream.answers.people.named import papers_under
from p2v_stream.answers.related import RANKED, depth_of
from p2v_stream.answers.typed_ids import papers_named
from p2v_stream.answers.vectors import encode
from p2v_stream.errors import NoKnownWords, P2VError
from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.names import fold_name
from p2v_stream.events.schema import Paper
from p2v_stream.indexes.full_text.index import EVERY_FIELD, Found
from p2v_stream.indexes.full_text.positions import Field
from p2v_stream.indexes.full_text.query import LONGEST_QUERY, BadQuery
from p2v_stream.indexes.full_text.words import stem, words_of
from p2v_stream.snapshot.snapshot import Result, Snapshot
from p2v_stream.storage.arrays import Mask, Rows, Vectors, Weights, as_rows, best, in_blocks, unit

CITATIONS_MATTER = 0.04
TITLES_COMPARED = 50
WORDS_OF_A_TITLE, NEARLY_THE_TITLE = 4, 0.8  # fewer words may as well be a subject
BY_MEANING = "was found by meaning"
NAMED_SCORE = 10.0  # above that of any match of words
WORDS_PER_BLOCK = 8192


def search(
    snapshot: Snapshot, text: str, page: Page, titles_only: bool, among: Filter
) -> Listing[Result]:
    """The papers that the text names by id, or else those that match its words or its meaning."""
    if not text.strip():
        raise BadQuery("Give some words to search for: a title, an author's name or an id.")
    allowed = among.mask(snapshot)
    named, words = papers_named(snapshot, text[:LONGEST_QUERY])
    found = snapshot.full_text.search(words, [Field.TITLE] if titles_only else EVERY_FIELD)
    if len(named) and (found.corrected or not len(found.rows)):
        return page.of(snapshot, *_passing(named, np.ones(len(named)), allowed))
    # To an encoder, a word that the library lacks may be no misspelling.
    typed, words = Paper(id=UNNAMED, title=words), found.corrected or words
    theirs = as_rows([]) if titles_only else _papers_by(snapshot, words)
    rows, scores = _with_first(theirs, found.scores.max(initial=0), found.rows, found.scores)
    rows, scores = _passing(*_with_first(named, NAMED_SCORE, rows, scores), allowed)
    scores = scores * (1 + CITATIONS_MATTER * np.log1p(snapshot.links.citers.lengths(rows)))
    leading = best(scores, TITLES_COMPARED)
    likeness = _likeness_of_titles(snapshot, rows[leading], words)
    scores[leading] += 0.5 * likeness**3 + (likeness == 1)  # the very title is first

    is_title = found.n_phrases >= WORDS_OF_A_TITLE and (likeness >= NEARLY_THE_TITLE).any()
    is_for_papers = len(named) or len(theirs) or is_title  # and not for a subject
    vector = np.zeros(snapshot.dimension, np.float32)
    if not (is_for_papers or titles_only or found.is_exact):
        [embedding] = snapshot.library.embeddings.of_drafts([typed])
        typed.embedding = embedding.tolist() if embedding.any() else None
        respelt = typed.model_copy(update={"title": snapshot.full_text.respelt(words)})
        [vector] = encode(snapshot.model, [respelt])
    if not found.knows_a_word and not vector.any():
        raise NoKnownWords.of(text)

    near = as_rows([])
    if vector.any() and _needs_more(snapshot, found, len(rows)):
        near = near_in_meaning(snapshot, vector, depth_of(page), allowed)
    if not is_for_papers and _is_far(
        snapshot, typed.model_copy(update={"title": words}), found, near
    ):
        return Listing.of_nothing_close()
    by_meaning = {snapshot.ids.names[row] for row in near[~np.isin(near, rows)].tolist()}
    if vector.any():
        rows, scores = joined(snapshot, vector, rows, scores, near)
    listing = page.of(snapshot, rows, scores)
    for result in listing:
        result["why"] = [BY_MEANING] if result["id"] in by_meaning else []
    listing.corrected = found.corrected
    listing.partial = found.is_partial and listing.total > 0 and not len(named)
    return listing


def _needs_more(snapshot: Snapshot, found: Found, n_passing: int) -> bool:
    """A lone word's matches are the whole answer, as are any in a library that fits in one list."""
    are_few = n_passing < RANKED < snapshot.ids.n_papers
    return found.is_partial or not len(found.rows) or (are_few and found.n_phrases > 1)


def _is_far(snapshot: Snapshot, query: Paper, found: Found, near: Rows) -> bool:
    if found.most_held > ENOUGH_HELD * found.n_phrases or not len(found.rows) + len(near):
        return False
    candidates = np.r_[found.rows[best(found.scores, PAPERS_COMPARED)], near]
    return is_far(snapshot.library, query, candidates)


def _papers_by(snapshot: Snapshot, text: str) -> Rows:
    """If the text is an author's full name: their papers, also those signed with initials."""
    is_name = " " in (name := fold_name(text)) and snapshot.authors.keys.find(name) is not None
    return np.unique(papers_under(snapshot, text)) if is_name and '"' not in text else as_rows([])


def _with_first(first: Rows, score: float, rows: Rows, scores: Weights) -> tuple[Rows, Weights]:
    if not len(first):
        return rows, scores
    others = np.isin(rows, first, invert=True)
    return np.r_[first, rows[others]], np.r_[np.full(len(first), score), scores[others]]


def _passing(rows: Rows, scores: Weights, allowed: Mask | None) -> tuple[Rows, Weights]:
    kept = slice(None) if allowed is None else allowed[rows]
    return rows[kept], scores[kept].astype(np.float64)


def _likeness_of_titles(snapshot: Snapshot, rows: Rows, text: str) -> Weights:
    """From 0 to 1. It counts the order of the words, and stop words."""

    def stems(written: str) -> str:
        return "".join(map(stem, words_of(written[:LONGEST_QUERY])))

    typed, titles = stems(text), (snapshot.catalogue[row].get("title", "") for row in rows.tolist())
    return np.array([Indel.normalized_similarity(typed, stems(title)) for title in titles])


def has_title(snapshot: Snapshot, rows: Rows, text: str) -> Mask:
    """Whether each paper's title has just the stems of this text."""
    tokens, records = snapshot.library.analyser.tokens, snapshot.catalogue
    stems = tokens(text)
    found: Mask = snapshot.corpus.title_lengths(rows) == len(stems)
    found[found] = [tokens(records[r].get("title", "")) == stems for r in rows[found].tolist()]
    return found


def near_word(snapshot: Snapshot, word: str, k: int) -> list[Result]:
    """By the vectors that are exported as "words", a block at a time."""
    model, words = snapshot.model, snapshot.corpus.words
    if not model.samplers.params.alpha + model.samplers.params.beta:
        raise P2VError("This library has no word vectors: it has no text, or its model uses none.")
    # A stem that was shown as a result may not be its own stem.
    readings = snapshot.library.analyser.readings(word)
    known = snapshot.corpus.encode([*chain(*readings), word])
    if not known or len(readings[0]) > 1:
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
