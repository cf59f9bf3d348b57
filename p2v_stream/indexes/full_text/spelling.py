"""Corrects a query's words to those of the library."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from p2v_stream.indexes.full_text.dictionary import is_real_word
from p2v_stream.indexes.full_text.lexicon import Lexicon
from p2v_stream.indexes.full_text.matching import match
from p2v_stream.indexes.full_text.occurrences import Finder
from p2v_stream.indexes.full_text.positions import Field
from p2v_stream.indexes.full_text.query import Phrase
from p2v_stream.indexes.full_text.variants import splits_of
from p2v_stream.indexes.full_text.words import STOP_WORDS, Words, is_root, words_of

SHORTEST, SHORTEST_IF_KNOWN, SHORTEST_WITH_TWO_TYPOS = 3, 5, 7  # letters of a misspelt word
RARE, FAR_MORE = 1e-4, 50  # a rare word may be a typo, by its paper's author too
MOST_DOUBTED, MOST_SPELLINGS = 8, 6
TELLING_TITLE = 3  # words: one that has so many of a query, and all, shows how they are meant

_LETTERS = regex.compile(r"(?<![\\\p{L}\p{M}])[\p{L}\p{M}]+")


def corrected(text: str, phrases: Sequence[Phrase], lexicon: Lexicon) -> str:
    """The text as it was typed, but for the words that are taken to be misspelt."""
    spellings = _spellings(phrases, lexicon)
    if not spellings:
        return text
    words = dict.fromkeys(word for phrase in phrases for word in phrase.words)
    context = [word for word in words if word not in spellings and word not in STOP_WORDS]
    chosen = _likeliest(spellings, context, lexicon)

    def respelt(typed: regex.Match[str]) -> str:
        word = "".join(words_of(typed[0]))
        if (right := chosen.get(word, word)) == word:
            return typed[0]
        return (
            right.upper() if typed[0].isupper() else right.title() if typed[0].istitle() else right
        )

    return _LETTERS.sub(respelt, text)


def _spellings(phrases: Sequence[Phrase], lexicon: Lexicon) -> dict[str, Words]:
    """For each word in doubt: what it may stand for, the commonest first, and itself if known."""
    quoted = {word for phrase in phrases if phrase.is_quoted for word in phrase.words}
    unsure = [one for one in phrases if not any(is_root(other[0]) for other in one.others)]
    words = [*dict.fromkeys(word for phrase in unsure for word in phrase.words)]
    most = 2 + RARE * lexicon.n_papers
    doubted = [
        (count, word)
        for word, count in zip(words, lexicon.counts(words).tolist(), strict=True)
        if word.isalpha() and word.islower() and word not in STOP_WORDS and len(word) >= SHORTEST
        if not count or (count <= most and len(word) >= SHORTEST_IF_KNOWN and word not in quoted)
    ]
    spellings: dict[str, Words] = {}
    for count, word in sorted(doubted)[:MOST_DOUBTED]:
        if not count and (apart := _in_two(word, lexicon)):
            spellings[word] = (apart,)
            continue
        near = _commonest(_one_typo_from(word), FAR_MORE * count, lexicon)
        highest = max(near.values(), default=0)
        if not count and highest <= most and len(word) >= SHORTEST_WITH_TWO_TYPOS:
            near = _commonest(_two_typos_from(word, lexicon), FAR_MORE * highest, lexicon) | near
        if near:
            spellings[word] = (*near, word) if count else (*near,)
    return spellings


def _one_typo_from(word: str) -> list[str]:
    """With a letter dropped, added or changed, or two swapped."""
    letters, cuts = (
        {*ascii_lowercase, *word},
        [(word[:at], word[at:]) for at in range(len(word) + 1)],
    )
    rests = [(start, rest) for start, end in cuts for rest in (end, end[1:])]
    found = {f"{start}{letter}{rest}" for start, rest in rests for letter in letters}
    found.update(start + rest for start, end in cuts for rest in (end[1:], end[1::-1] + end[2:]))
    return [*found - {word}]


def _two_typos_from(word: str, lexicon: Lexicon) -> list[str]:
    known = lexicon.starting_with(word[0])
    found = process.extract(word, known, scorer=OSA.distance, score_cutoff=2, limit=None)
    return sorted({near for near, _, _ in found})


def _in_two(word: str, lexicon: Lexicon) -> str | None:
    """With the space that it lacks, if some paper writes it so."""
    for pair in splits_of([word], lexicon):
        if len(match(lexicon, [Phrase(pair, is_quoted=True)], tuple(Field)).rows):
            return " ".join(pair)
    return None


def _commonest(words: list[str], least: int, lexicon: Lexicon) -> dict[str, int]:
    """Of those that occur more than `least` times, with their counts."""
    words = sorted(lexicon.commoner_than(least, words))
    counts = lexicon.exact_counts(words)
    chosen = np.argsort(-counts, kind="stable")[:MOST_SPELLINGS]
    return {words[at]: int(counts[at]) for at in chosen if counts[at] > least}


def _likeliest(spellings: dict[str, Words], context: list[str], lexicon: Lexicon) -> dict[str, str]:
    """Each word is spelt as in the titles and bylines that hold the most of the query.

    A word that one of those has as it was typed is right. So is a real word, unless a title has
    the whole query with another in its place.
    """
    groups = [*spellings.values(), *zip(context)]
    holders, n_held = _in_best_headings(groups, lexicon)
    chosen = {}
    for word, choices in spellings.items():
        meant = max(choices, key=holders.__getitem__)
        is_sure = " " in meant or n_held == len(groups) >= TELLING_TITLE
        if not holders.get(word) and (is_sure or not is_real_word(word, meant)):
            chosen[word] = meant
    return chosen


def _in_best_headings(groups: list[Words], lexicon: Lexicon) -> tuple[dict[str, int], int]:
    """How many papers hold each word, among those that hold a word of the most groups, and of how
    many groups that is.
    """
    words = [word for group in groups for word in group]
    finder = Finder([Phrase((word,)) for word in words], [Field.TITLE, Field.BYLINE])
    starts = np.cumsum([len(group) for group in groups])[:-1]
    holders = np.zeros((len(groups) + 1, len(words)), np.int64)  # by the number of groups held
    for segment, is_current, _ in lexicon.segments():
        holds = np.zeros((len(words), len(segment)), bool)
        spans = finder.spans(segment)
        for word, holders_of_word in enumerate(holds):
            for _, texts in finder.find(segment, spans, word, is_current):
                holders_of_word[texts] = True
        by_group = np.array([group.any(axis=0) for group in np.split(holds, starts)])
        n_held = by_group.view(np.uint8).sum(axis=0, dtype=np.uint8) * is_current
        if most := n_held.max(initial=0):
            holders[most] += holds[:, np.flatnonzero(n_held == most)].sum(axis=1)
    most = np.flatnonzero(holders.any(axis=1)).max(initial=0)
    return dict(zip(words, holders[most].tolist(), strict=True)), int(most)
