"""Which words a library has, and how often."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import cast

from p2v_stream.indexes.full_text.positions import (
    Field,
    PositionSegment,
    as_terms,
    prefix,
    term,
    word_of,
)
from p2v_stream.indexes.full_text.words import stem
from p2v_stream.indexes.postings import Postings
from p2v_stream.storage.arrays import Counts, Mask, Rows

MOST_LISTED = 20_000  # terms


class Lexicon:
    def __init__(self, postings: Postings) -> None:
        self._postings, parts = postings, postings.parts()
        self.n_papers = sum(part.n_texts for part in parts)
        self.mean_length = sum(part.n_tokens for part in parts) / max(self.n_papers, 1)

    def segments(self) -> Iterator[tuple[PositionSegment, Mask, Rows]]:
        """Each with which of its texts are current, and their rows."""
        for part in self._postings.parts():
            for segment, is_current, rows in part.segments():
                yield cast(PositionSegment, segment), is_current, rows

    def counts(self, words: Iterable[str], field: Field | None = None) -> Counts:
        """How often each word occurs in any of its forms."""
        return self._postings.holders(as_terms(prefix(stem(word), field) for word in words))

    def exact_counts(self, words: Sequence[str]) -> Counts:
        """How often each word occurs as it is written."""
        terms = as_terms(term(word, field) for word in words for field in Field)
        counts: Counts = self._postings.holders(terms).reshape(-1, len(Field)).sum(axis=1)
        return counts

    def shares_as_names(self, words: Sequence[str]) -> dict[str, float]:
        """How many of each word's occurrences are as an author's name."""
        shares = self.counts(words, Field.BYLINE) / self.counts(words).clip(1)
        return {word: share * word.isalpha() for word, share in zip(words, shares, strict=True)}

    def starting_with(self, letter: str) -> list[str]:
        """In a large library, those of its first papers. Some may be of texts that have gone."""

        def terms_of(segment: PositionSegment) -> Iterable[bytes]:
            [first], [last] = segment.range_of(as_terms([letter.encode()]))
            return cast(list[bytes], segment.terms[first:last][:MOST_LISTED].tolist())

        terms = chain.from_iterable(terms_of(segment) for segment, _, _ in self.segments())
        return [*map(word_of, set(islice(terms, MOST_LISTED)))]
