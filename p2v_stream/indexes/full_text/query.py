"""What was typed, as the phrases to look for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, groupby, pairwise

from p2v_stream.errors import P2VError
from p2v_stream.events.detection import language_of
from p2v_stream.events.stemming import ENGLISH, stop_words
from p2v_stream.events.text import without_accents, word_spans
from p2v_stream.indexes.full_text.lexicon import Lexicon
from p2v_stream.indexes.full_text.words import (
    FULL_STOP,
    STOP_WORDS,
    Words,
    is_letter,
    pieces_of,
    roots_of,
    words_of,
    words_of_piece,
)

LONGEST_QUERY, MOST_WORDS = 2000, 64  # characters, and words: the rest is not read
MOST_COMPLETIONS = 1000
LONGEST_STOP_WORD = 4
SHARE_OF_A_NAME = 0.02  # of a word's occurrences; low, as a famous name is mostly in others' texts

# A quote inside a word or after a backslash is TeX's umlaut.
QUOTED = re.compile(r"""(?<![\w\\])(?:["“„«]|``)(.+?)(?:(?<!\\)["”“»]|'')(?!\w)""", re.DOTALL)
_SEPARATOR = re.compile(r"(?<!\\)[,;:]|---|—|(?<=[^\W\d])\.(?=[^\W\d])")
_EQUALS = re.compile(r"\s*=\s*")


class BadQuery(P2VError):
    """What was typed asks for nothing, or for too much."""


@dataclass(frozen=True)
class Phrase:
    """One word, or several that a paper must hold in a row.

    Attributes
    ----------
    is_quoted
        Then no paper is found without it.
    others
        Other words or runs of words that may stand for it.
    acronyms
        Of a long form that it is a part of. Each counts as a mention, wherever it stands.
    """

    words: Words
    is_quoted: bool = False
    others: tuple[Words, ...] = ()
    acronyms: Words = ()


def parse(text: str, lexicon: Lexicon) -> list[Phrase]:
    """Words are a phrase if they are in quotes, or written together as in `K-theory` and `N=4`."""
    typed = [*_limited(_phrases_in(text[:LONGEST_QUERY]))]
    phrases = _with_letters_joined(_without_small_words(typed, text, lexicon) or typed, lexicon)
    # "space time" also finds "spacetime"
    joined: dict[Phrase, tuple[Words, ...]] = dict.fromkeys(phrases, ())
    for pair in pairwise(typed):
        if all(phrase in joined and _is_plain_word(phrase) for phrase in pair):
            for phrase in pair:
                joined[phrase] += ((pair[0].words[0] + pair[1].words[0],),)
    for word, root in _roots_in(text[:LONGEST_QUERY], lexicon):
        if (phrase := Phrase((word,))) in joined:
            joined[phrase] += ((root,),)
    return [Phrase(phrase.words, phrase.is_quoted, others) for phrase, others in joined.items()]


def parse_prefix(text: str, lexicon: Lexicon) -> list[Phrase]:
    """One phrase, whose last word is the start of any word."""
    if not (words := (*words_of(text)[:MOST_WORDS],)):
        return []
    if len(endings := lexicon.completions(words[-1])) > MOST_COMPLETIONS:
        raise BadQuery(
            f"Over {MOST_COMPLETIONS:,} words start with {words[-1]!r}. Give more of its letters."
        )
    first, *others = [(*words[:-1], last) for last in endings] or [words]
    return [Phrase(first, True, (*others,))]


def as_one_phrase(text: str) -> list[Phrase]:
    return [*_limited(Phrase(words, True) for words in _sentences(text[:LONGEST_QUERY]))]


def _phrases_in(text: str) -> Iterator[Phrase]:
    for number, part in enumerate(QUOTED.split(text)):
        if number % 2:
            yield from as_one_phrase(part)
        else:
            for piece in _EQUALS.sub("=", " ".join(pieces_of(part))).split():
                for run in _SEPARATOR.split(piece):
                    yield from map(Phrase, _sentences(run))


def _sentences(text: str) -> list[Words]:
    found = (word for piece in pieces_of(text) for word in words_of_piece(piece))
    words = (word for word, is_joined in found if not is_joined)
    return [(*run,) for is_stop, run in groupby(words, FULL_STOP.__eq__) if not is_stop]


def _limited(phrases: Iterator[Phrase]) -> Iterator[Phrase]:
    room = MOST_WORDS
    for phrase in phrases:
        yield Phrase(phrase.words[:room], phrase.is_quoted)
        if (room := room - len(phrase.words)) <= 0:
            return


def _roots_in(text: str, lexicon: Lexicon) -> list[tuple[str, str]]:
    """Each word with its stem in each other language, where some paper has that."""
    if len(lexicon.languages) == 1:
        return []
    found = [
        ("".join(words_of(word)), root)
        for word in dict.fromkeys(text[start:end] for start, end in word_spans(text))
        for language in lexicon.languages
        for root in roots_of(word, language)
    ]
    return [*compress(found, lexicon.counts(root for _, root in found))]


def _stop_words_of(text: str, lexicon: Lexicon) -> frozenset[str]:
    """Of another language only the short ones, as its list has words that a reader may mean."""
    language = language_of(text) if len(lexicon.languages) > 1 else ENGLISH
    if language == ENGLISH or language not in lexicon.languages:
        return STOP_WORDS
    short = (word for word in stop_words(language) if len(word) <= LONGEST_STOP_WORD)
    return STOP_WORDS.union(map(without_accents, short))


def _without_small_words(phrases: list[Phrase], text: str, lexicon: Lexicon) -> list[Phrase]:
    """Without stop words that are no names, and without the initials of names."""
    as_name = lexicon.shares_as_names([word for phrase in phrases for word in phrase.words])
    kept, small = [], _stop_words_of(text, lexicon)
    for at, phrase in enumerate(phrases):
        if _are_letters(phrase):
            # Initials stand before a name or, if no word follows, after it.
            word = next((p for p in phrases[at:] + phrases[at::-1] if not _are_letters(p)), phrase)
            is_small = as_name[word.words[0]] > SHARE_OF_A_NAME or phrase.words == ("a",)
        else:
            first = phrase.words[0]
            is_small = _is_plain_word(phrase) and first in small and as_name[first] <= 0.5
        if not is_small:
            kept.append(phrase)
    return kept


def _with_letters_joined(phrases: list[Phrase], lexicon: Lexicon) -> list[Phrase]:
    """`M theory` is one phrase if some paper writes `M-theory`."""
    joined = phrases[:1]
    for before, phrase in pairwise(phrases):
        words = before.words + phrase.words
        is_pair = _is_plain_word(before) and is_letter(words[0]) and _is_plain_word(phrase)
        if is_pair and joined[-1] is before and lexicon.counts(["".join(words)]).any():
            joined[-1] = Phrase(words)
        else:
            joined.append(phrase)
    return joined


def _is_plain_word(phrase: Phrase) -> bool:
    return not phrase.is_quoted and len(phrase.words) == 1 and phrase.words[0].isalpha()


def _are_letters(phrase: Phrase) -> bool:
    return not phrase.is_quoted and all(map(is_letter, phrase.words))
