"""Which papers match a query's phrases, and how well."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from p2v_stream.indexes.full_text.lexicon import Lexicon
from p2v_stream.indexes.full_text.occurrences import Finder
from p2v_stream.indexes.full_text.positions import Field, PositionSegment
from p2v_stream.indexes.full_text.query import Phrase
from p2v_stream.indexes.full_text.words import STOP_WORDS
from p2v_stream.indexes.segment import Small
from p2v_stream.library.term_statistics import idf
from p2v_stream.storage.arrays import Mask, Rows, Vectors, as_rows, best

SATURATION, LENGTH_MATTERS, HEADING_WEIGHT = 1.2, 0.5, 4  # BM25's
TITLE_MATTERS = 0.5
NEARLY_AS_MANY = 0.75  # phrases as the paper that holds the most, where none holds all
NEAR_TITLES, SHARE_OF_NEAR_TITLE = 3, 0.5

Bytes = NDArray[np.uint8]

_IN_TITLE, _IN_BYLINE = 1, 2  # together these fields are a paper's heading
_BITS = {Field.TITLE: _IN_TITLE, Field.BYLINE: _IN_BYLINE}


class Matches(NamedTuple):
    """The papers that were found, whether any holds each phrase, and the most that one holds."""

    rows: Rows
    scores: Vectors
    is_held: Mask
    most_held: int
    is_partial: bool


class _Candidates(NamedTuple):
    rows: Rows
    scores: Vectors
    n_held: Bytes  # phrases
    n_in_heading: Bytes
    is_near_title: Mask


def match(lexicon: Lexicon, phrases: Sequence[Phrase], fields: Sequence[Field]) -> Matches:
    """The papers that hold every phrase or, if none does, nearly as many as any does.

    A title may be remembered with a wrong word, which other papers' abstracts then hold. So unless
    some title has every phrase, the few best titles that have two thirds of them are found too.
    """
    scan = _Scan(lexicon, phrases, fields)
    blocks = [scan.candidates(*segment) for segment in lexicon.segments()]
    if not blocks:
        return Matches(as_rows([]), np.zeros(0, np.float32), scan.is_held, 0, False)
    found = _Candidates(*map(np.concatenate, zip(*blocks, strict=True)))
    is_kept = found.n_held >= scan.fewest
    if found.n_in_heading.max(initial=0) < len(phrases):
        near = np.flatnonzero(found.is_near_title)
        is_kept[near[best(found.scores[near], NEAR_TITLES)]] = True
    order = np.flatnonzero(is_kept)
    order = order[found.rows[order].argsort(kind="stable")]  # the same for every reader
    most = int(found.n_held.max(initial=0))
    return Matches(found.rows[order], found.scores[order], scan.is_held, most, most < len(phrases))


class _Scan:
    def __init__(self, lexicon: Lexicon, phrases: Sequence[Phrase], fields: Sequence[Field]):
        self._finder, self._mean_length = Finder(phrases, fields), lexicon.mean_length
        self._phrases, self._weights = phrases, _weights(lexicon, phrases)
        lengths = [sum(word not in STOP_WORDS for word in phrase.words) for phrase in phrases]
        self._lengths = np.array(lengths, np.float32)
        self._longest = [max(map(len, (phrase.words, *phrase.others))) for phrase in phrases]
        self._order = sorted(range(len(phrases)), key=self._longest.__getitem__)
        self.is_held = np.zeros(len(phrases), bool)
        self._fewest_in_near_title = max(math.ceil(2 * len(phrases) / 3), 2)
        self._most = 1  # phrases that one paper holds, so far

    @property
    def fewest(self) -> int:
        """Phrases that a paper must hold."""
        holds_all = self._most == len(self._weights)
        return self._most if holds_all else math.ceil(NEARLY_AS_MANY * self._most)

    def candidates(self, segment: PositionSegment, is_current: Mask, rows: Rows) -> _Candidates:
        """Those that may be kept, by what has been seen so far."""
        headings, bodies, n_held, n_in_heading = self._tables(segment, is_current)
        self._most = max(self._most, int(n_held.max(initial=0)))
        is_near = n_in_heading >= self._fewest_in_near_title
        texts = np.flatnonzero((n_held >= self.fewest) | is_near)
        headings, bodies = headings.take(texts, axis=1), bodies.take(texts, axis=1)
        n_title_words = segment.norms[texts].clip(1)
        of_title = (self._lengths @ (headings & _IN_TITLE) / n_title_words).clip(max=1)
        scores = self._bm25(headings, bodies, segment.lengths[texts])
        scores += self._likeness(headings, of_title)
        is_near = is_near[texts] & (of_title >= SHARE_OF_NEAR_TITLE)
        return _Candidates(rows[texts], scores, n_held[texts], n_in_heading[texts], is_near)

    def _tables(
        self, segment: PositionSegment, is_current: Mask
    ) -> tuple[Bytes, Small, Bytes, Bytes]:
        """For each phrase and text: where in the heading it is, and how often in the body. Then
        for each text: how many phrases it holds, and how many in its heading.

        Words in a row are slow to find. So they come last, and only in texts that may yet be kept.
        """
        shape, spans = (len(self._phrases), len(segment)), self._finder.spans(segment)
        headings, bodies = np.zeros(shape, np.uint8), np.zeros(shape, np.uint16)
        n_held, n_in_heading = np.zeros((2, len(segment)), np.uint8)
        is_allowed = is_current.copy()
        for n_done, at in enumerate(self._order):
            phrase, n_left, among = self._phrases[at], len(self._phrases) - n_done, is_current
            if self._longest[at] > 1 and self.is_held[at]:
                may_be_near = n_in_heading + n_left >= self._fewest_in_near_title
                among = is_allowed & (may_be_near | (n_held + n_left >= self.fewest))
            for field, texts in self._finder.find(segment, spans, at, among):
                if field == Field.BODY:
                    np.add.at(bodies[at], texts, np.uint16(1))
                else:
                    headings[at][texts.astype(np.intp)] |= _BITS[field]
            in_heading = headings[at] != 0
            holds = in_heading | (bodies[at] != 0)
            n_held += holds.view(np.uint8)
            n_in_heading += in_heading.view(np.uint8)
            self.is_held[at] |= (holds & is_current).any()
            if phrase.is_quoted:
                is_allowed &= holds
        return headings, bodies, n_held * is_allowed, n_in_heading * is_allowed

    def _bm25(self, headings: Bytes, bodies: Small, lengths: NDArray[np.uint32]) -> Vectors:
        """As a share of the most that it could be."""
        relative = lengths.astype(np.float32) / self._mean_length
        counts = bodies / (1 + LENGTH_MATTERS * (relative - 1))
        counts += np.float32(HEADING_WEIGHT) * (headings != 0)
        return np.asarray(self._weights @ (counts / (counts + SATURATION)), np.float32)

    def _likeness(self, headings: Bytes, of_title: Vectors) -> Vectors:
        """High where the heading has much of the query, and the query much of the title."""
        of_query = self._weights @ (headings != 0)
        by_authors = self._weights @ (headings >= _IN_BYLINE)  # a name needs no word of the title
        has_same_words = (of_title == 1) & (headings & _IN_TITLE).all(axis=0)
        likeness: Vectors = of_query * np.sqrt(np.maximum(of_title, by_authors)) + has_same_words
        return TITLE_MATTERS * likeness


def _weights(lexicon: Lexicon, phrases: Sequence[Phrase]) -> Vectors:
    """A phrase is as rare as its words together. They add up to 1."""
    counts = lexicon.counts(word for phrase in phrases for word in phrase.words)
    of_words = idf(counts, lexicon.n_papers + 1)
    starts = np.cumsum([0, *(len(phrase.words) for phrase in phrases[:-1])])
    weights: Vectors = np.add.reduceat(of_words, starts) / of_words.sum()
    return weights
