"""Other ways in which a paper may write a query's words: apart, as an acronym, or spelt out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import regex

from p2v_stream.events import text as training
from p2v_stream.indexes.full_text.acronyms import Acronyms
from p2v_stream.indexes.full_text.definitions import acronym_key, long_form_key
from p2v_stream.indexes.full_text.lexicon import Lexicon
from p2v_stream.indexes.full_text.query import Phrase
from p2v_stream.indexes.full_text.words import GREEK, STOP_WORDS, Words, with_greek_names

SHORTEST_PART = 3  # letters
RAREST_PART = 0.02  # of the whole word's count, or it is a part only by chance
LONGEST_FORM = 6  # phrases

Variants = Iterator[tuple[int, Words]]  # each with the place of the phrase that it may stand for

_PLAIN_WORD = regex.compile(r"\b[A-Za-z]{4,}\b")


def with_variants(phrases: list[Phrase], lexicon: Lexicon, acronyms: Acronyms) -> list[Phrase]:
    varied = [*phrases]
    for at, words in (*_apart(phrases, lexicon), *_spelt_out(phrases, lexicon, acronyms)):
        varied[at] = replace(varied[at], others=(*varied[at].others, words))
    for at, words in _shortened(phrases, lexicon, acronyms):
        varied[at] = replace(varied[at], acronyms=varied[at].acronyms + words)
    return varied


def splits_of(words: Iterable[str], lexicon: Lexicon) -> list[tuple[str, str]]:
    """The ways to write any of these words as two of the library's."""
    pairs = [
        pair
        for word in words
        for pair in ((word[:at], word[at:]) for at in range(1, len(word)))
        if min(map(len, pair)) >= SHORTEST_PART or not GREEK.isdisjoint(pair)
    ]
    pairs = [pair for pair, n in zip(pairs, lexicon.counts(a for a, _ in pairs), strict=True) if n]
    counts = lexicon.counts(word for a, b in pairs for word in (a, b, a + b)).reshape(-1, 3)
    are_parts = counts[:, :2].min(axis=1) > RAREST_PART * counts[:, 2]
    return [pair for pair, is_kept in zip(pairs, are_parts, strict=True) if is_kept]


def as_the_library_spells(text: str, lexicon: Lexicon) -> str:
    """For the query's vector, since to training "colour" and "color" are two words."""

    def respelt(found: regex.Match[str]) -> str:
        usual = lexicon.commonest_form(word := found[0].lower())
        return found[0] if training.tokenise(usual) == training.tokenise(word) else usual

    return _PLAIN_WORD.sub(respelt, with_greek_names(text))


def _apart(phrases: Sequence[Phrase], lexicon: Lexicon) -> Variants:
    """`blackhole` also finds "black hole"."""
    words = dict.fromkeys(word for phrase in phrases for word in phrase.words if word.isalpha())
    for pair in splits_of(words, lexicon):
        for at, phrase in enumerate(phrases):
            if (word := "".join(pair)) in phrase.words and STOP_WORDS.isdisjoint(pair):
                place = phrase.words.index(word)
                yield at, (*phrase.words[:place], *pair, *phrase.words[place + 1 :])


def _spelt_out(phrases: Sequence[Phrase], lexicon: Lexicon, acronyms: Acronyms) -> Variants:
    """`QCD` also finds "quantum chromodynamics", unless it is quoted."""
    shorts = [
        (at, acronym)
        for at, phrase in enumerate(phrases)
        if len(phrase.words) == 1 and not phrase.is_quoted
        for acronym in dict.fromkeys([phrase.words[0], phrase.words[0].removesuffix("s")])
    ]
    counts = lexicon.counts(acronym_key(acronym) for _, acronym in shorts)
    for (at, acronym), is_defined in zip(shorts, counts, strict=True):
        if is_defined and (forms := acronyms.long_forms(acronym, lexicon)):
            yield from ((at, words) for words in (*forms, (acronym,), (acronym + "s",)))


def _shortened(phrases: Sequence[Phrase], lexicon: Lexicon, acronyms: Acronyms) -> Variants:
    """`quantum chromodynamics` also finds "QCD", unless it is quoted."""
    runs = [
        range(first, last)
        for first in range(len(phrases))
        for last in range(first + 1, min(first + LONGEST_FORM, len(phrases)) + 1)
        if not any(phrase.is_quoted for phrase in phrases[first:last])
    ]
    keys = [long_form_key(word for at in run for word in phrases[at].words) for run in runs]
    for run, key, is_defined in zip(runs, keys, lexicon.counts(keys), strict=True):
        for acronym in acronyms.standing_for(key, lexicon) if is_defined else ():
            yield from ((at, (acronym, acronym + "s")) for at in run)
