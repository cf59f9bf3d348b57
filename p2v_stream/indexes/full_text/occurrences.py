"""Where a query's phrases occur in one segment."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from p2v_stream.indexes.full_text.positions import Field, PositionSegment, as_terms, prefix
from p2v_stream.indexes.full_text.query import Phrase
from p2v_stream.indexes.full_text.words import Words, stem
from p2v_stream.indexes.segment import Small, runs_of
from p2v_stream.storage.arrays import Mask, Rows

_NONE = np.zeros(0, np.uint16)


class _Step(NamedTuple):
    """One word of a text, which stands for the phrase's words from `first` to before `last`."""

    first: int
    last: int
    stem: str


class Finder:
    """Looks for the same phrases in one segment after another."""

    def __init__(self, phrases: Sequence[Phrase], fields: Sequence[Field]) -> None:
        self._ways, self._fields = [*map(_ways_of, phrases)], fields
        stems = {step.stem for ways in self._ways for steps in ways for step in steps}
        self._acronyms = [{*map(stem, phrase.acronyms)} for phrase in phrases]
        keys = [(root, field) for root in stems.union(*self._acronyms) for field in fields]
        self._places = {key: place for place, key in enumerate(keys)}
        self._terms = as_terms(prefix(*key) for key in keys)

    def spans(self, segment: PositionSegment) -> list[slice]:
        """Where the segment has the postings of every term, for `find`."""
        starts, stops = segment.spans(self._terms)
        return [*map(slice, starts.tolist(), stops.tolist())]

    def find(
        self, segment: PositionSegment, spans: list[slice], phrase: int, among: Mask
    ) -> Iterator[tuple[Field, Small]]:
        """For each field, the text of each occurrence. It may leave out texts not `among` these."""
        for key in product(self._acronyms[phrase], self._fields):
            yield Field.BODY, segment.texts[spans[self._places[key]]]
        for steps, field in product(self._ways[phrase], self._fields):
            found = [(step, spans[self._places[step.stem, field]]) for step in steps]
            found = [(step, span) for step, span in found if span.stop > span.start]
            if (n_words := steps[-1].last) == 1:
                yield from ((field, segment.texts[span]) for _, span in found)
            elif len({at for step, _ in found for at in range(step.first, step.last)}) == n_words:
                yield field, _in_a_row(segment, found, n_words, among)


def _ways_of(phrase: Phrase) -> list[list[_Step]]:
    """The steps for its own words or any one word in their place, and for each other run."""
    words = [other[0] for other in phrase.others if len(other) == 1]
    runs = [other for other in phrase.others if len(other) > 1]
    return [_steps_of(phrase.words, words), *(_steps_of(run, []) for run in runs)]


def _steps_of(words: Words, others: list[str]) -> list[_Step]:
    """In the order of their `last`. A text may write two of the words as one."""
    steps = [_Step(at, at + 1, stem(word)) for at, word in enumerate(words)]
    steps += [
        _Step(at, at + 2, stem(joined))
        for at in range(len(words) - 1)
        if words[at].isalpha() and (joined := words[at] + words[at + 1]).isalpha()
    ]
    steps += [_Step(0, len(words), stem(other)) for other in others]
    return sorted(set(steps), key=lambda step: step.last)


def _in_a_row(
    segment: PositionSegment, found: list[tuple[_Step, slice]], n_words: int, among: Mask
) -> Small:
    """Follows the steps. A place is a text and a position in one number."""
    is_possible = _holding_the_rarest(segment, found, n_words) & among
    if not is_possible.any():
        return _NONE
    ends: dict[int, Rows] = {}  # the places just after the phrase's first so many words
    for step, span in found:
        if step.first and step.first not in ends:
            continue
        kept = np.flatnonzero(is_possible.take(segment.texts[span]))
        positions = segment.counts[span][kept]
        places = segment.texts[span][kept].astype(np.uint32) << 16 | positions >> 1
        after = places + 1 + (positions & 1)
        if step.first:
            before = ends[step.first]
            after = after[before.take(before.searchsorted(places), mode="clip") == places]
        if len(after):
            if step.last in ends:
                after = np.concatenate([ends[step.last], after])
            ends[step.last] = np.sort(after, kind="stable")  # which is quick on a few sorted runs
    if (whole := ends.get(n_words)) is None:
        return _NONE
    return (whole[runs_of(whole)[:-1]] >> 16).astype(np.uint16)


def _holding_the_rarest(
    segment: PositionSegment, found: list[tuple[_Step, slice]], n_words: int
) -> Mask:
    by_word = ([span for s, span in found if s.first <= at < s.last] for at in range(n_words))
    holds = np.zeros(len(segment), bool)
    for span in min(by_word, key=lambda spans: sum(span.stop - span.start for span in spans)):
        holds[segment.texts[span].astype(np.intp)] = True
    return holds
