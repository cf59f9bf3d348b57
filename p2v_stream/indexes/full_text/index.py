"""The full-text index, from what was typed to the papers that match it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from p2v_stream.indexes.full_text.acronyms import Acronyms
from p2v_stream.indexes.full_text.lexicon import Lexicon
from p2v_stream.indexes.full_text.matching import Matches, match
from p2v_stream.indexes.full_text.operators import Scored, evaluate, expression_of, is_prefix
from p2v_stream.indexes.full_text.positions import Field, WordPositions
from p2v_stream.indexes.full_text.query import (
    LONGEST_QUERY,
    BadQuery,
    Phrase,
    as_one_phrase,
    parse,
    parse_prefix,
)
from p2v_stream.indexes.full_text.spelling import corrected
from p2v_stream.indexes.full_text.variants import as_the_library_spells, with_variants
from p2v_stream.indexes.full_text.words import STOP_WORDS, words_of
from p2v_stream.indexes.postings import Postings
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Rows, Vectors, as_rows, best

EVERY_FIELD = tuple(Field)


class Found(NamedTuple):
    """Every paper that matches, in the order of their rows.

    Attributes
    ----------
    corrected
        What was looked for instead, if a word was taken to be misspelt.
    is_partial
        Whether no paper holds all of the query, so that these hold only some of it.
    knows_a_word
        Whether some paper holds some word of the query, also where none matches.
    n_phrases, most_held
        How many words or phrases were asked for, and the most of them that one paper holds.
    is_exact
        Whether the query has quotes or operators, and so says just which papers it wants.
    """

    rows: Rows
    scores: Vectors
    corrected: str | None
    is_partial: bool
    knows_a_word: bool
    n_phrases: int
    most_held: int
    is_exact: bool


class FullText:
    """Any number of threads may ask it."""

    def __init__(self, library: Library, cache: Path | None) -> None:
        self._postings = Postings(WordPositions(library), cache)
        self._analyser = library.analyser
        self._catalogue, self._acronyms = library.catalogue, Acronyms(library.catalogue)

    def refresh(self, rows: Rows) -> None:
        """Notes that these rows may have changed."""
        self._postings.refresh(rows)
        self._acronyms = Acronyms(self._catalogue)

    def search(self, text: str, fields: Sequence[Field] = EVERY_FIELD) -> Found:
        lexicon, typed = self._lexicon(), text[:LONGEST_QUERY]
        if (expression := expression_of(typed)) and not self._is_a_title(typed, lexicon):
            rows, scores = evaluate(expression, partial(self._holding_all, lexicon, fields))
            is_known = len(rows) > 0 or lexicon.counts({*words_of(typed)} - STOP_WORDS).any()
            return Found(rows, scores, None, False, bool(is_known), 1, 1, True)
        phrases = parse(typed, lexicon)
        if (meant := corrected(typed, phrases, lexicon)) != typed:
            phrases = parse(meant, lexicon)
        phrases = with_variants(phrases, lexicon, self._acronyms)
        rows, scores, _, most, is_partial = _forgiving_match(lexicon, phrases, fields)
        words = [word for phrase in phrases for word in phrase.words]
        knows_a_word = len(rows) > 0 or any(lexicon.counts(words, field).any() for field in fields)
        hint, is_exact = meant if meant != typed else None, any(p.is_quoted for p in phrases)
        return Found(rows, scores, hint, is_partial, knows_a_word, len(phrases), most, is_exact)

    def with_phrase(self, text: str, fields: Sequence[Field]) -> tuple[Rows, Vectors]:
        """The papers that hold all of the text's words in a row, with their scores."""
        found = _forgiving_match(self._lexicon(), as_one_phrase(text), fields)
        return found.rows, found.scores

    def near_titles(self, text: str, k: int) -> Rows:
        with suppress(BadQuery):
            found = self.search(text, [Field.TITLE])
            return found.rows[best(found.scores, k)]
        return as_rows([])

    def respelt(self, text: str) -> str:
        """With the library's usual spelling of each word, and the names of Greek letters."""
        return as_the_library_spells(text[:LONGEST_QUERY], self._lexicon())

    def _lexicon(self) -> Lexicon:
        return Lexicon(self._postings, self._analyser.languages())

    def _holding_all(self, lexicon: Lexicon, fields: Sequence[Field], text: str) -> Scored:
        if is_prefix(text):
            phrases = parse_prefix(text, lexicon)
        else:
            phrases = with_variants(parse(text, lexicon), lexicon, self._acronyms)
        found = _forgiving_match(lexicon, [replace(p, is_quoted=True) for p in phrases], fields)
        return found.rows, found.scores

    def _is_a_title(self, text: str, lexicon: Lexicon) -> bool:
        """Then "TO BE OR NOT TO BE" and "p -branes" have no operators."""
        found = _forgiving_match(lexicon, as_one_phrase(text), [Field.TITLE])
        records = (self._catalogue[row] for row in found.rows[best(found.scores, 10)].tolist())
        return len(text.split()) > 1 and any(r["title"].split() == text.split() for r in records)


def _forgiving_match(lexicon: Lexicon, asked: list[Phrase], fields: Sequence[Field]) -> Matches:
    """What no paper holds is given up, unless it is quoted: a phrase for its words, or a word."""
    if not (phrases := [phrase for phrase in asked if _may_be_held(phrase, lexicon)]):
        return Matches(as_rows([]), np.zeros(0, np.float32), np.zeros(0, bool), 0, True)
    found, kept = match(lexicon, phrases, fields), []
    for phrase, is_found in zip(phrases, found.is_held, strict=True):
        if is_found or phrase.is_quoted:
            kept.append(phrase)
        elif len(phrase.words) > 1:
            kept += (Phrase((word,)) for word in phrase.words)
    if kept != phrases:
        found = _forgiving_match(lexicon, kept, fields)
    return found if kept == asked else found._replace(is_partial=True)


def _may_be_held(phrase: Phrase, lexicon: Lexicon) -> bool:
    """Saves a pass over the index for a word that the library lacks."""
    ways = phrase.words, *phrase.others, phrase.acronyms
    return phrase.is_quoted or any(lexicon.counts(words).any() for words in ways)
