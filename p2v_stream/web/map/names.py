"""Names for topics: phrases that set their titles apart, and that most of their papers hold."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from p2v_stream.events.text import tokenise
from p2v_stream.storage.arrays import Mask, Rows, best

Stems = tuple[str, ...]

CANDIDATES, PAPERS_READ = 30, 100  # for each topic
PHRASE_BONUS = 2
MOST_PHRASES = 3
WANTED_SHARE = 0.6  # of a topic's papers, that hold a phrase of its name
KEPT_FIT = 0.9  # an old name stays if it reaches so much of what a new one would
_PIECE = re.compile(r"\w+(?:[-/'’]\w+|\(\w+\))*|[^\w\s]")


class TopicName(NamedTuple):
    text: str
    checksums: list[int]  # of its phrases, by which it is known again


class _Candidate(NamedTuple):
    stems: Stems
    spellings: list[str]  # the first is shown
    weight: float
    is_held: Mask  # by each paper that was read


class Namer:
    """Phrases come from the titles. A paper holds one if its title or its abstract does.

    >>> titles = ["Black holes", "On a black hole", "Prime numbers", "Two prime numbers"]
    >>> names = Namer(titles, [""] * 4).names(np.array([0, 0, 1, 1]), {})
    >>> names[0].text, names[1].text
    ('Black Holes', 'Prime Numbers')
    """

    def __init__(self, titles: list[str], abstracts: list[str]) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        self._text_of = cache(lambda at: _spaced(tokenise(f"{titles[at]} {abstracts[at]}")))
        self._phrases = _Phrases()
        counter = CountVectorizer(analyzer=self._phrases.read, binary=True)
        try:
            self._in_titles = counter.fit_transform(titles)
        except ValueError:  # no title has a word
            self._stems: list[Stems] = []
            return
        self._stems = sorted(counter.vocabulary_)
        self._overall = np.asarray(self._in_titles.mean(axis=0)).ravel()
        self._bonus = np.array([PHRASE_BONUS if len(stems) > 1 else 1 for stems in self._stems])

    def names(self, topics: Rows, before: dict[int, list[int]]) -> dict[int, TopicName]:
        """Of the topics that have words to be named by. One keeps its name while that fits."""
        numbers = np.unique(topics).tolist() if self._stems else []
        candidates = {topic: self._candidates(topics == topic) for topic in numbers}
        chosen = {topic: _kept(candidates[topic], before.get(topic, [])) for topic in numbers}
        for topic in numbers:
            if not chosen[topic]:
                taken = [phrases[0].stems for phrases in chosen.values() if phrases]
                chosen[topic] = _covering(candidates[topic], taken)
        written = {topic: [one.spellings[0] for one in chosen[topic]] for topic in numbers}
        return {
            topic: TopicName(", ".join(phrases), [*map(_checksum, phrases)])
            for topic, phrases in written.items()
            if phrases
        }

    def _candidates(self, is_member: Mask) -> list[_Candidate]:
        members = np.flatnonzero(is_member)
        counts = self._in_titles[members].getnnz(axis=0)
        share = counts / len(members)
        weights = self._bonus * (np.log(np.maximum(share, 1e-9) / self._overall) + 1e-3)
        ranked = best(np.where(counts > 1, share * weights, -np.inf), CANDIDATES).tolist()
        texts = [self._text_of(at) for at in members[:: len(members) // PAPERS_READ + 1].tolist()]
        candidates = []
        for at in ranked:
            spaced = _spaced(stems := self._stems[at])
            is_held = np.array([spaced in text for text in texts])
            candidates.append(_Candidate(stems, self._phrases.written(stems), weights[at], is_held))
        return candidates


def _kept(candidates: list[_Candidate], checksums: list[int]) -> list[_Candidate]:
    known = {_checksum(s): one._replace(spellings=[s]) for one in candidates for s in one.spellings}
    if not all(checksum in known for checksum in checksums):
        return []
    phrases = [known[checksum] for checksum in checksums]
    possible = min(_held(_covering(candidates, [])).mean(), WANTED_SHARE)
    return phrases if _held(phrases).mean() >= KEPT_FIT * possible else []


def _covering(candidates: list[_Candidate], taken: list[Stems]) -> list[_Candidate]:
    """Each phrase is the one that tells most about the papers that hold none so far."""
    # "Holes" is no name beside "Black holes".
    fresh = [one for one in candidates if not any(_within(one.stems, used) for used in taken)]
    chosen: list[_Candidate] = []
    while fresh and len(chosen) < MOST_PHRASES and _held(chosen).mean() < WANTED_SHARE:
        left = ~_held(chosen)
        top = max(fresh, key=lambda one: (one.is_held & left).sum() * one.weight)
        if chosen and not (top.is_held & left).any():
            break
        # "String field" lacks its last word.
        longer = (one for one in fresh if _within(top.stems, one.stems))
        whole = [one for one in longer if 2 * one.is_held.sum() >= top.is_held.sum()]
        chosen.append(max(whole, key=lambda one: len(one.stems)))
        fresh = [one for one in candidates if not any(_overlap(one, used) for used in chosen)]
    return chosen


def _held(phrases: list[_Candidate]) -> Mask:
    return np.atleast_1d(np.any([one.is_held for one in phrases], axis=0))


def _within(part: Stems, whole: Stems) -> bool:
    return set(part) <= set(whole)


def _overlap(one: _Candidate, other: _Candidate) -> bool:
    return _within(one.stems, other.stems) or _within(other.stems, one.stems)


def _checksum(phrase: str) -> int:
    return zlib.crc32(phrase.encode())


def _spaced(stems: Stems | list[str]) -> str:
    return f" {' '.join(stems)} "


class _Phrases:
    """Runs of one to three words, known by their stems."""

    def __init__(self) -> None:
        self._spellings: defaultdict[Stems, list[str]] = defaultdict(list)
        self._stem = cache(lambda word: tuple(tokenise(word)))

    def read(self, title: str) -> Iterator[Stems]:
        for is_run, run in groupby(_PIECE.findall(title), lambda word: bool(self._stem(word))):
            words = list(run) if is_run else []
            for start in range(len(words)):
                stems: Stems = ()
                for end in range(start + 1, min(start + 3, len(words)) + 1):
                    stems += self._stem(words[end - 1])
                    self._spellings[stems].append(" ".join(words[start:end]))
                    yield stems

    def written(self, stems: Stems) -> list[str]:
        """Its spellings, the most frequent first."""
        return [
            " ".join(word.capitalize() if word.islower() else word for word in spelling.split())
            for spelling, _ in Counter(self._spellings[stems]).most_common()
        ]
