"""Which language a text is in. English is told by a few words, and the others by CLD2."""

from functools import cache

import pycld2
import regex

from p2v_stream.events.stemming import (
    ENGLISH,
    LANGUAGES,
    NOT_IN_LATIN_LETTERS,
    STOP_WORDS,
    stop_words,
)

UNKNOWN = ""
SHORT = 200  # characters: of a text that is about a title, and of each end of a longer one
WORDS_TO_A_STOP_WORD = 12
LEAST_PERCENT = 25  # of a text, for a language beside English to count

_UNPRINTABLE = regex.compile(r"\p{C}")  # CLD2 refuses these
_CODES = {"iw": "he", "nb": "no", "nn": "no"}
_SCRIPTS = {"ru": "Cyrillic", "ar": "Arabic", "he": "Hebrew", "hi": "Devanagari", "zh": "Han"}
_SCRIPT = regex.compile("|".join(rf"(?P<{c}>\p{{{name}}}{{2}})" for c, name in _SCRIPTS.items()))


def language_of(text: str, stated: str | None = None) -> str:
    """`stated` is the record's language. A database often gives its abstract in English even so.

    >>> language_of("Moss on the walls", "es"), language_of("El musgo de los muros")
    ('en', 'es')
    >>> language_of("Musgo", "es-MX"), language_of("Musgo")
    ('es', '')
    """
    if len(text) <= SHORT:
        if _has_english_word(f" {text.lower()}"):
            return ENGLISH
        sample = text
    else:  # at both ends, as an abstract is often followed by its translation
        if _has_english_word(text[:SHORT]) and _has_english_word(text[-SHORT:]):
            return ENGLISH
        sample = f"{text[:SHORT]} {text[max(SHORT, len(text) - SHORT) :]}"
    code = _code(stated or "")
    if _is_other(code):  # many sources state English of every record
        is_possible = code not in NOT_IN_LATIN_LETTERS or not sample.isascii()
        return code if is_possible and _detected(sample) != ENGLISH else ENGLISH
    return _detected(sample) or (ENGLISH if code == ENGLISH else UNKNOWN)


def _has_english_word(text: str) -> bool:
    return " the " in text or " of " in text or " and " in text or " with " in text


def _is_other(code: str) -> bool:
    """Whether it is the two letters of a language other than English. CLD2 has "un" for none."""
    return (
        len(code) == 2 and code.isascii() and code.islower() and code not in (ENGLISH, "un", "xx")
    )


def _code(tag: str) -> str:
    code = tag.partition("-")[0]
    return _CODES.get(code, code)


def _detected(text: str) -> str:
    """Plain letters must hold stop words of the language too, or jargon would pass for it."""
    is_plain, words = text.isascii(), text.lower().split()
    fewest = 1 + len(words) // WORDS_TO_A_STOP_WORD if is_plain else 0
    if is_plain and len(_foreign_stop_words().intersection(words)) < fewest:
        return UNKNOWN if STOP_WORDS.isdisjoint(words) else ENGLISH
    _, _, found = pycld2.detect(_UNPRINTABLE.sub(" ", text), isPlainText=True)
    codes = [_code(code) for _, code, percent, _ in found if percent >= LEAST_PERCENT]
    for code in codes:
        is_likely = _is_other(code) and (code in LANGUAGES or len(words) >= WORDS_TO_A_STOP_WORD)
        if is_likely and len(stop_words(code).intersection(words) - STOP_WORDS) >= fewest:
            return code
    if ENGLISH in codes:
        return ENGLISH
    script = None if is_plain else _SCRIPT.search(text)
    return (script and script.lastgroup) or UNKNOWN


@cache
def _foreign_stop_words() -> frozenset[str]:
    return frozenset[str]().union(*map(stop_words, LANGUAGES - NOT_IN_LATIN_LETTERS)) - STOP_WORDS
