"""The segments of the full-text index, which say where in each paper each word stands."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar

import numpy as np

from p2v_stream.events.remembered import Remembered
from p2v_stream.events.text import LONGEST_WORD, PIECES_REMEMBERED, without_markup
from p2v_stream.indexes.full_text.definitions import acronym_key, definitions_in, long_form_key
from p2v_stream.indexes.full_text.words import (
    FULL_STOP,
    STOP_WORDS,
    is_letter,
    pieces_of,
    roots_of,
    stem,
    words_of_piece,
)
from p2v_stream.indexes.postings import Indexed
from p2v_stream.indexes.segment import Marks, Segment, Terms, runs_of
from p2v_stream.library.library import Library
from p2v_stream.storage.arrays import Counts, Rows, in_blocks

TERM_BYTES, STEM_BYTES = 48, 40
PAPERS_PER_BLOCK = 2048
POSITIONS = 1 << 15  # in one field, after which they start again


class Field(IntEnum):
    TITLE = 0
    BYLINE = 1  # the authors and the year
    BODY = 2  # the keywords and the abstract


def term(word: str, field: Field) -> bytes:
    """Terms sort by stem and then by field, so that one range of them holds a word's forms.

    >>> term("strings", Field.TITLE), term("string", Field.BODY)
    (b'string 0strings ', b'string 2 ')
    """
    form = "" if (root := stem(word)) == word else word
    return (prefix(root, field) + f"{form} ".encode())[: TERM_BYTES - 1]


def prefix(root: str, field: Field | None = None) -> bytes:
    """What the terms of a stem start with."""
    return root.encode()[:STEM_BYTES] + (b" " if field is None else b" %d" % field)


def word_of(held: bytes) -> str:
    root, _, rest = held.decode(errors="ignore").partition(" ")
    return rest[1:].rstrip() or root


def as_terms(prefixes: Iterable[bytes]) -> Terms:
    return np.array([*prefixes], f"S{TERM_BYTES}")


@dataclass(frozen=True)
class PositionSegment(Segment):
    """It has a posting for each occurrence, and is asked for all terms that have some prefix.

    In place of a count, a posting has twice its position, plus 1 if it joins two words. A text's
    norm is the number of words in its title, without stop words.
    """

    TYPES: ClassVar = (f"S{TERM_BYTES}", *Segment.TYPES[1:])

    def spans(self, terms: Terms) -> tuple[Counts, Counts]:
        first, last = self.range_of(terms)
        return self.starts[first], self.starts[last]

    def range_of(self, prefixes: Terms) -> tuple[Counts, Counts]:
        """Where the terms with each prefix start and stop."""
        ends = np.strings.add(prefixes, b"\xff").astype(self.terms.dtype)  # never in UTF-8
        return self.terms.searchsorted(prefixes), self.terms.searchsorted(ends)


class WordPositions(Indexed):
    name, layout = "words", PositionSegment

    def __init__(self, library: Library) -> None:
        self._library = library

    def __len__(self) -> int:
        return len(self._library.text_marks.values)

    def marks(self, rows: Rows) -> Marks:
        return self._library.text_marks.values[rows]

    def segment(self, rows: Rows, marks: Marks, sample: list[Segment]) -> Segment:
        builder, language_of = _Builder(marks), self._library.analyser.language
        for block in in_blocks(len(rows), PAPERS_PER_BLOCK):
            texts = block[marks[block] != 0]
            papers = rows[texts].tolist()
            builder.add(texts, [*map(self._content, papers)], [*map(language_of, papers)])
        return builder.segment()

    def _content(self, row: int) -> dict[str, Any]:
        record = self._library.catalogue[row]
        return record | {"abstract": self._library.analyser.content(record.get("abstract", ""))}


def text_of(record: dict[str, Any], field: Field) -> str:
    if field == Field.TITLE:
        return str(record.get("title", ""))
    if field == Field.BYLINE:
        names = [author.get("name", "") for author in record.get("authors", ())]
        return f" {_BREAK} ".join([*names, record.get("published", "")[:4]])
    return f" {_BREAK} ".join([*record.get("keywords", ()), record.get("abstract", "")])


def prose_of(record: dict[str, Any]) -> str:
    """Where it may define acronyms."""
    return without_markup(f"{text_of(record, Field.TITLE)}; {text_of(record, Field.BODY)}")


def _keys_of(record: dict[str, Any], language: str) -> Iterator[tuple[str, Field]]:
    """What it is found by, beside its words: the acronyms that it defines, and its stems."""
    for acronym, words in definitions_in(prose_of(record)):
        yield acronym_key(acronym), Field.BODY
        yield long_form_key(words), Field.BODY
    for field in (Field.TITLE, Field.BODY):
        yield from ((root, field) for root in roots_of(text_of(record, field), language))


_BREAK = "$."  # a piece that ends a sentence and has no word
_IS_JOINED, _IS_STOP_WORD, _IS_INITIAL, _FLAG_BITS = 1, 2, 4, 3


class _Builder:
    """An occurrence is one number. From its highest bits: word and field, text, position."""

    def __init__(self, marks: Marks) -> None:
        self._marks = marks
        self._numbers = {FULL_STOP: 0}  # of the words
        self._codes = Remembered(self._codes_of, PIECES_REMEMBERED, LONGEST_WORD)
        self._occurrences = [np.zeros(0, np.int64)]
        self._lengths = np.zeros(len(marks), np.uint32)
        self._title_lengths = np.zeros(len(marks), np.float32)

    def add(self, texts: Rows, records: list[dict[str, Any]], languages: list[str]) -> None:
        for field in Field:
            pieces = (pieces_of(text_of(record, field)) for record in records)
            coded = [b"".join(map(self._codes.__getitem__, held)) for held in pieces]
            owners = np.repeat(texts.astype(np.int64), [len(codes) // 8 for codes in coded])
            self._add(field, owners, np.frombuffer(b"".join(coded), np.int64))
        keys = [
            (self._numbers.setdefault(key, len(self._numbers)) << 2 | field) << 32 | text << 16
            for text, record, language in zip(texts.tolist(), records, languages, strict=True)
            for key, field in _keys_of(record, language)
        ]
        self._occurrences.append(np.array(keys, np.int64))

    def segment(self) -> PositionSegment:
        occurrences = np.concatenate(self._occurrences)
        self._occurrences.clear()
        posting, number = occurrences.view("<u4").reshape(-1, 2).T
        used = np.flatnonzero(np.bincount(number))
        words, fields = [*self._numbers], [*Field]
        terms = as_terms(term(words[at >> 2], fields[at & 3]) for at in used.tolist())
        ranks = np.zeros(4 * len(words), np.uint32)
        terms, ranks[used] = np.unique(terms, return_inverse=True)
        number[:] = ranks[number]
        occurrences.sort()
        texts, positions = (posting >> 16).astype(np.uint16), posting.astype(np.uint16)
        by_text = self._marks, self._lengths, self._title_lengths
        return PositionSegment(terms, runs_of(number), *by_text, texts, positions)

    def _add(self, field: Field, texts: Counts, codes: Counts) -> None:
        is_joined, is_word = codes & _IS_JOINED, codes >> _FLAG_BITS != 0
        if field == Field.BYLINE:  # or "M theory" would find all that M. Green wrote on theories
            is_word &= codes & _IS_INITIAL == 0
        steps = 1 - is_joined if field == Field.BODY else (1 - is_joined) * is_word
        positions = steps.cumsum() - steps
        firsts = runs_of(texts)
        positions -= np.repeat(positions[firsts[:-1]], np.diff(firsts))
        numbers = codes >> _FLAG_BITS << 2 | field.value
        occurrences = numbers << 32 | texts << 16 | positions % POSITIONS << 1 | is_joined
        self._occurrences.append(occurrences[is_word])
        n_texts = len(self._marks)
        self._lengths += np.bincount(texts[is_word], minlength=n_texts).astype(np.uint32)
        if field == Field.TITLE:
            counted = texts[codes & (_IS_JOINED | _IS_STOP_WORD) == 0]
            self._title_lengths += np.bincount(counted, minlength=n_texts)

    def _codes_of(self, piece: str) -> bytes:
        """For each word, its number and flags in eight bytes, as bytes are quick to join."""
        codes = (
            self._numbers.setdefault(word, len(self._numbers)) << _FLAG_BITS
            | _IS_JOINED * is_joined
            | _IS_STOP_WORD * (word in STOP_WORDS)
            | _IS_INITIAL * is_letter(word)
            for word, is_joined in words_of_piece(piece)
        )
        return b"".join([code.to_bytes(8, "little") for code in codes])
