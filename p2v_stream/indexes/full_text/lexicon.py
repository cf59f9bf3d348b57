"""Which words a library has, and how often."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice
from typing import cast

import numpy as np

from p2v_stream.indexes.full_text.british import american
from p2v_stream.indexes.full_text.positions import (
    Field,
    PositionSegment,
    as_terms,
    prefix,
    term,
    word_of,
)
from p2v_stream.indexes.full_text.words import stem, stems
from p2v_stream.indexes.postings import Postings
from p2v_stream.storage.arrays import Counts, Mask, Rows, as_rows

MOST_LISTED, MOST_FORMS = 20_000, 100  # terms
SHORTEST_STEM = 3


class Lexicon:
    """It serves one query, which asks about the same few words many times."""

    def __init__(self, postings: Postings, languages: Sequence[str]) -> None:
        self.languages = languages  # of the papers
        self._postings, parts = postings, postings.parts()
        self.n_papers = sum(part.n_texts for part in parts)
        self.mean_length = sum(part.n_tokens for part in parts) / max(self.n_papers, 1)
        self._counts: dict[Field | None, dict[str, int]] = {}

    def segments(self) -> Iterator[tuple[PositionSegment, Mask, Rows]]:
        """Each with which of its texts are current, and their rows."""
        for part in self._postings.parts():
            for segment, is_current, rows in part.segments():
                yield cast(PositionSegment, segment), is_current, rows

    def counts(self, words: Iterable[str], field: Field | None = None) -> Counts:
        """How often each word occurs in any of its forms."""
        asked, known = [*words], self._counts.setdefault(field, {})
        if new := [word for word in asked if word not in known]:
            terms = as_terms(prefix(stem(word), field) for word in new)
            known.update(zip(new, self._postings.holders(terms).tolist(), strict=True))
        return np.array([known[word] for word in asked], np.int64)

    def commoner_than(self, least: int, words: list[str]) -> list[str]:
        """By the counts of `counts`, but quicker for many words that are mostly none."""
        counts = self._postings.holders(as_terms(map(prefix, stems(words))))
        return [*compress(words, (counts > least).tolist())]

    def exact_counts(self, words: Sequence[str]) -> Counts:
        """How often each word occurs as it is written."""
        terms = as_terms(term(word, field) for word in words for field in Field)
        counts: Counts = self._postings.holders(terms).reshape(-1, len(Field)).sum(axis=1)
        return counts

    def shares_as_names(self, words: Sequence[str]) -> dict[str, float]:
        """How many of each word's occurrences are as an author's name."""
        shares = self.counts(words, Field.BYLINE) / self.counts(words).clip(1)
        return {word: share * word.isalpha() for word, share in zip(words, shares, strict=True)}

    def holders(self, word: str) -> list[int]:
        """The rows that hold a word in any of its forms, in order."""
        terms, found = as_terms([prefix(stem(word))]), [as_rows([])]
        for segment, is_current, rows in self.segments():
            [start], [stop] = segment.spans(terms)
            texts = segment.texts[start:stop]
            found.append(rows[texts[is_current[texts]]])
        return cast(list[int], np.unique(np.concatenate(found)).tolist())

    def commonest_form(self, word: str) -> str:
        """Of those with its stem. It is the word itself if the library has none."""
        forms = sorted({*map(word_of, self._listed(prefix(stem(word)), MOST_FORMS))})
        return forms[self.exact_counts(forms).argmax()] if forms else word

    def starting_with(self, letter: str) -> list[str]:
        """In a large library, those of its first papers. Some may be of texts that have gone."""
        return [*map(word_of, self._listed(letter.encode(), MOST_LISTED))]

    def completions(self, start: str) -> list[str]:
        """One word for each stem that has a form with this start, however it is spelt."""
        starts = start, american(start)
        # A stem may be shorter than the start, but has its first letters.
        beginnings = {one[:SHORTEST_STEM].encode() for one in starts}
        words = {word_of(term) for some in beginnings for term in self._listed(some)}
        return [*{stem(word): word for word in sorted(words) if word.startswith(starts)}.values()]

    def _listed(self, start: bytes, most: int | None = None) -> set[bytes]:
        def terms_of(segment: PositionSegment) -> Iterable[bytes]:
            [first], [last] = segment.range_of(as_terms([start]))
            return cast(list[bytes], segment.terms[first:last][:most].tolist())

        terms = chain.from_iterable(terms_of(segment) for segment, _, _ in self.segments())
        return set(islice(terms, most))
