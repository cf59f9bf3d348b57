"""The stemmer and the stop words of each language, which goes by its code in ISO 639-1."""

import threading
from functools import cache
from importlib.resources import files

from Stemmer import Stemmer

ENGLISH = "en"

# Snowball knows its stemmers by these codes.
_SNOWBALL = """
ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr st sv ta
tr yi
"""
_CLOSE_TO = {"bs": "sr", "hr": "sr", "ms": "id"}
_WITH_STOP_WORDS_ALONE = "af bg bn br gl gu ha he ja ko ku la lv mr sk sl so sw th tl uk ur vi zh"
STEMMED = frozenset([*_SNOWBALL.split(), *_CLOSE_TO])
LANGUAGES = STEMMED | {*_WITH_STOP_WORDS_ALONE.split()}
NOT_IN_LATIN_LETTERS = frozenset(
    {"ar", "bg", "bn", "el", "fa", "gu", "he", "hi", "hy", "ja", "ko", "mr", "ne", "ru", "ta", "th"}
    | {"uk", "ur", "yi", "zh"}
)


def _listed(name: str) -> frozenset[str]:
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return frozenset(word for line in lines for word in line.partition("#")[0].split())


STOP_WORDS = _listed("stop_words.txt")
GENERAL_WORDS = _listed("general_words.txt")
_stemmer_lock = threading.Lock()


def stem(word: str, language: str = ENGLISH) -> str:
    """Of a word in lower case, with its accents.

    >>> stem("walls"), stem("ciudades", "es"), stem("mossa", "la")
    ('wall', 'ciudad', 'mossa')
    """
    if language not in STEMMED:
        return word
    with _stemmer_lock:
        return str(_stemmer(language).stemWord(word))


def english_stems(words: list[str]) -> list[str]:
    with _stemmer_lock:
        return list(_stemmer(ENGLISH).stemWords(words))


@cache
def _stemmer(language: str) -> Stemmer:
    return Stemmer(_CLOSE_TO.get(language, language), 0)


@cache
def stop_words(language: str) -> frozenset[str]:
    if language == ENGLISH:
        return STOP_WORDS
    from stopwordsiso import stopwords  # it reads every list, which English does without

    listed = stopwords("hr" if _CLOSE_TO.get(language, language) == "sr" else language)
    return frozenset(map(str.casefold, listed)) - _listed("content_words.txt")
