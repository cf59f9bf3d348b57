"""Text to the words of search. Unlike training, it keeps letters, numbers and stop words."""

import re
from functools import lru_cache

import regex

from p2v_stream.events import stemming as training
from p2v_stream.events.text import LONGEST_WORD, tokenise, without_accents, without_markup, words_in
from p2v_stream.indexes.full_text.british import american

Words = tuple[str, ...]

FULL_STOP = "."  # stands for the end of a sentence, which no phrase crosses
STOP_WORDS = training.STOP_WORDS | {"a", "al", FULL_STOP}

_TEX_ACCENT = re.compile(  # or a letter, such as \o, which is kept
    r"""\\(?:["'`^~=.] ?|-|[Hbcdkruv](?: |(?=[{\\]))|(?i:a(a)|(ae|oe|ss|[ijlo]))(?![a-zA-Z]) ?)"""
)
_TEX_STYLE = re.compile(
    r"\\(?:(?:math|text)[a-z]+|[hm]box|operatorname|(?:wide)?(?:hat|tilde)|bar|overline|left|right"
    r"|cal|rm|bf|it|em|emph|sl|sf|sc|tt|Bbb|frak)(?![a-zA-Z])"
    r"|\\(?:cal|bb|[cC])(?=[A-Z]\b)"  # authors' own macros for one letter, such as \cN
    r"|\\[,;:! ]"
    r"|\\var(?=epsilon|theta|kappa|pi|rho|sigma|phi)"
)
_TEX_SIGN = re.compile(r"\\(#)|\\(?:ast|star)(?![a-zA-Z])")
_DOT_NET = re.compile(r"\.NET\b|(?:(?<!\S)|(?<=\b(?i:asp|ado))|(?<=\b(?i:vb)))\.(?i:net)\b")
_UMLAUT = re.compile(r'(?<=[^\W\d])"(?=[aou])')  # TeX's, without its backslash
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "sigma sigma tau upsilon phi chi psi omega"
)
_GREEK_NAMES = dict(zip(map(chr, range(0x3B1, 0x3CA)), _GREEK.split(), strict=True))
GREEK = frozenset(_GREEK_NAMES.values())
_GREEK_SYMBOLS = regex.compile(r"(?i)(?<!\p{Greek})[\u03b1-\u03c9]{1,2}(?!\p{Greek})")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "’": "'"}
    | dict.fromkeys("\u2010\u2013\u2212", "-")
    | {"♯": "#", "\u2217": "*"}
)
_SIGN = (
    r"(?<![\p{L}\p{N}])[a-z](?:\+\+|#)"  # C++ is a word, and not C
    r"|(?<=[\p{L}\p{N}^(])\++(?![\p{N}+])"  # CD4+ is CD4 with a sign
    r"|(?<=(?<![\p{L}\p{N}])[a-z]\$?\^?)\*"
)
_RUN = regex.compile(rf"(\p{{N}}+|=|{_SIGN})|" r"([\p{L}\p{M}]+)(?=(?:-{1,2}|')([\p{L}\p{M}]+))?")
_HAN = regex.compile(r"\p{Han}")
_SENTENCE_END = re.compile(r"(?:\w{4}|[$)])[.?!]$")
_WRITTEN_UMLAUT = re.compile(r"e(?<=[b-df-hj-np-tv-z][aou]e)(?=[b-df-hj-np-tv-z]\w\w)")


def pieces_of(text: str) -> list[str]:
    """What stands between spaces, without markup and the TeX that only sets type."""
    text = without_markup(text)
    if "\\" in text:
        text = _TEX_STYLE.sub(" ", _TEX_ACCENT.sub(r"\1\2", text))
        text = _TEX_SIGN.sub(lambda sign: sign[1] or "*", text)
    if ".net" in text.lower():
        text = _DOT_NET.sub(" dotnet", text)
    return text.split()


def words_of_piece(piece: str) -> list[tuple[str, bool]]:
    """Each word, and whether it takes no place of its own, as the next two joined at a hyphen do.

    >>> words_of_piece("Non-Kähler")
    [('nonkahler', True), ('non', False), ('kahler', False)]
    """
    if piece.isascii() and piece.isalpha():
        return [(piece.lower()[:LONGEST_WORD], False)]
    if not piece.isascii():
        piece = with_greek_names(without_accents(piece).translate(_PLAIN_LETTERS))
    piece = _POSSESSIVE.sub("", _UMLAUT.sub("", piece.lower()))
    found = []
    for other, letters, following in _RUN.findall(piece.replace("{", "").replace("}", "")):
        words = [other or letters] if other or letters.isascii() else words_in(letters)
        if following and len(words) == 1:
            found.append(((letters + following)[:LONGEST_WORD], True))
        if len(letters) > 1 and not letters.isascii():  # one such character may be a word
            found += ((character, True) for character in _HAN.findall(letters))
        found += ((word[:LONGEST_WORD], False) for word in words)
    return [*found, (FULL_STOP, False)] if _SENTENCE_END.search(piece) else found


def with_greek_names(text: str) -> str:
    """One or two Greek letters are symbols, and more are a word."""

    def names(symbols: regex.Match[str]) -> str:
        return "".join(f" {_GREEK_NAMES.get(one, one)} " for one in symbols[0].casefold())

    return _GREEK_SYMBOLS.sub(names, text)


def words_of(text: str) -> list[str]:
    r"""
    >>> words_of(r"Barb\'on's ${\cal N}=4$ K-theory of AdS5")
    ['barbon', 'n', '=', '4', 'k', 'theory', 'of', 'ads', '5']
    """
    found = (word for piece in pieces_of(text) for word in words_of_piece(piece))
    return [word for word, is_joined in found if not is_joined and word != FULL_STOP]


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """The same for a word's forms, and for its common spellings.

    >>> stem("quantisation") == stem("quantized"), stem("schroedinger") == stem("schrodinger")
    (True, True)
    """
    if not word[:1].isalpha():
        return word
    return training.stem(_WRITTEN_UMLAUT.sub("", american(word)))


def stems(words: list[str]) -> list[str]:
    """As `stem`, for hundreds of words of letters that will not be asked for again."""
    joined = _WRITTEN_UMLAUT.sub("", " ".join(map(american, words)))
    return training.english_stems(joined.split())


def roots_of(text: str, language: str) -> list[str]:
    """Keys for its words' stems in a language other than English. No word is written like one.

    >>> roots_of("las ciudades", "es")
    ['~es~ciudad']
    """
    is_other = language in training.STEMMED and language != training.ENGLISH
    return [f"~{language}~{token}" for token in tokenise(text, language)] if is_other else []


def is_root(word: str) -> bool:
    return word.startswith("~")


def is_letter(word: str) -> bool:
    return len(word) == 1 and word.islower()
