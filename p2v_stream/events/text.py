"""Text to tokens: markup out, case and accents folded, stop words out, stemmed."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, partial
from typing import Literal

import regex

from p2v_stream.events._words import tokens_in
from p2v_stream.events.remembered import Remembered
from p2v_stream.events.stemming import ENGLISH, NOT_IN_LATIN_LETTERS, STOP_WORDS, stem, stop_words

LONGEST_WORD = 40
LONGEST_UNLISTED_STOP_WORD = 3
LONGEST_TEXT = 200_000  # characters
PIECES_REMEMBERED = 1 << 18
# In place of a language: how a library of format 2 reads every text until it is rebuilt.
AS_IN_FORMAT_2 = "format 2"

# Attributes need their `=`, so the inequality in "a<b and c>d" is not taken for a tag.
_TAG = re.compile(r"""</?([a-zA-Z][\w:-]{0,30})(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'))*\s*/?>""")
CLOSING_TAG = re.compile(r"</[a-zA-Z][\w:-]{0,30}>|<br ?/?>")
_ESCAPED_AGAIN = re.compile(r"&(?:amp;)+(?=#?\w+;)")
UNSEEN = re.compile(r"<!--[^<]{0,20000}?-->|<style\b[^<]{0,20000}</style>")
_ENDLESS_ENTITY = re.compile(r"&#\d{10,};?")  # `int` refuses thousands of digits
_INSIDE_WORDS = frozenset({"b", "bold", "em", "i", "italic", "sc", "strong", "sub", "sup"})
_TEX_ACCENT = re.compile(r"""\{?\\["'`^~=.]\{?([a-z])\}{0,2}""")
_ORNAMENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|\p{Cf}")
# What writers often leave out: Arabic's and Hebrew's marks, the dots of ё, and marks of stress.
_OPTIONAL_MARK = regex.compile(r"(?<=[\p{Arabic}\p{Hebrew}\u0435\u0640])\p{M}+|[\u0301\u0640]")
_ARABIC_VARIANTS = str.maketrans("\u0649\u06cc\u06a9\u0629\u0671", "\u064a\u064a\u0643\u0647\u0627")
_INVISIBLE = regex.compile(r"\p{Cf}")
_LATIN = regex.compile(r"\p{Latin}")
_PARTICLES = regex.compile(r"[的与與及之了\p{Hiragana}]+")
_UNSPACED = r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_WORD = regex.compile(rf"(?V1)([{_LETTER}&&{_UNSPACED}]+)|([{_LETTER}--{_UNSPACED}]+)")


def tokenise(text: str, language: str = ENGLISH) -> list[str]:
    """The tokens of a title, an abstract or a sentence, in order.

    >>> tokenise("The <i>Schrödinger</i> equations of 2 strings")
    ['schroding', 'equat', 'string']
    >>> tokenise("Los muros de las ciudades", "es")
    ['mur', 'ciudad']
    """
    text, known = without_markup(text).lower(), _remembered(language)
    if language in (ENGLISH, AS_IN_FORMAT_2):
        return tokens_in(text, known)
    return [token for piece in text.split() for token in known[piece]]


def without_markup(text: str) -> str:
    """Without HTML's tags and entities, and cut to the longest text that is read.

    >>> without_markup("&lt;p&gt;Moss&amp;nbsp;&lt;/p&gt;").split(), without_markup("a &lt;T&gt;")
    (['Moss'], 'a <T>')
    """
    text = text[:LONGEST_TEXT]
    if "<" in text:
        text = _without_tags(text)
    if "&" in text and CLOSING_TAG.search(text := unescape(text)):
        text = _without_tags(text)
    return text


def without_accents(text: str) -> str:
    """In lower case too."""
    bare = _OPTIONAL_MARK.sub("", _without_ornaments(text, "NFD"))
    return unicodedata.normalize("NFC", bare).translate(_ARABIC_VARIANTS)


def words_in(text: str) -> list[str]:
    """Runs of letters and digits. In a script with no spaces, pairs of characters stand in."""
    words: list[str] = []
    for unspaced, word in _WORD.findall(text):
        words += [word] if word else (unspaced[i : i + 2] for i in range(max(len(unspaced) - 1, 1)))
    return words


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each word stands that may give a token. Pairs of characters overlap.

    >>> [*word_spans("K3 猫の睡眠中")]
    [(0, 2), (3, 4), (5, 7), (6, 8)]
    """
    for match in _WORD.finditer(_PARTICLES.sub(lambda found: " " * len(found[0]), text)):
        start, end = match.span()
        if match[1] and end - start > 2:
            yield from ((at, at + 2) for at in range(start, end - 1))
        else:
            yield start, end


def unescape(text: str) -> str:
    """
    >>> unescape("caf&#233; &amp; t&#" + "9" * 5000 + ";ea")
    'café & tea'
    """
    return html.unescape(_ENDLESS_ENTITY.sub("", _ESCAPED_AGAIN.sub("&", text)))


def root_of(word: str, language: str) -> str:
    """The stem, without accents, of a word in lower case."""
    if language in NOT_IN_LATIN_LETTERS and _LATIN.match(word):
        return stem(without_accents(word))
    return without_accents(stem(_without_optional_marks(word), language))


def _without_ornaments(text: str, form: Literal["NFC", "NFD"]) -> str:
    bare = _ORNAMENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize(form, bare)


def _without_tags(text: str) -> str:
    return _TAG.sub(_tag_gap, UNSEEN.sub(" ", text))


def _tag_gap(tag: re.Match[str]) -> str:
    return "" if tag[1].rpartition(":")[2].lower() in _INSIDE_WORDS else " "


def _tokens_of(piece: str, language: str = ENGLISH) -> tuple[str, ...]:
    if "\\" in piece:
        piece = _TEX_ACCENT.sub(r"\1", piece)
    is_old = language == AS_IN_FORMAT_2
    is_english = is_old or language == ENGLISH
    if not piece.isascii():
        fold = without_accents if is_english else _with_accents
        piece = _without_ornaments(piece, "NFC") if is_old else fold(piece)
    tokens: list[str] = []
    is_one_word = piece.isascii() and piece.isalnum()
    for unspaced, word in [("", piece)] if is_one_word else _WORD.findall(piece):
        if unspaced:
            tokens += words_in(unspaced if is_old else _PARTICLES.sub(" ", unspaced))
        elif 1 < len(word) <= LONGEST_WORD and not word.isdigit() and word not in STOP_WORDS:
            if is_english:
                tokens.append(stem(word))
            elif not _is_stop_word(word, language):
                tokens.append(root_of(word, language) or word)
    return tuple(tokens)


def _without_optional_marks(word: str) -> str:
    """Latin letters keep their accents, which tell words apart."""
    return word if _LATIN.match(word) else without_accents(word)


def _with_accents(piece: str) -> str:
    # Turkish İ gains a dot in lower case.
    return unicodedata.normalize(
        "NFKC", _INVISIBLE.sub("", piece).casefold().replace("i\u0307", "i")
    )


def _is_stop_word(word: str, language: str) -> bool:
    if listed := _stop_words(language):
        return _without_optional_marks(word) in listed
    # In any alphabet, the commonest words are the shortest.
    return len(word) <= LONGEST_UNLISTED_STOP_WORD and word.isalpha() and word.islower()


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(map(_without_optional_marks, stop_words(language)))


@cache
def _remembered(language: str) -> Remembered[tuple[str, ...]]:
    most = PIECES_REMEMBERED if language in (ENGLISH, AS_IN_FORMAT_2) else PIECES_REMEMBERED // 8
    return Remembered(partial(_tokens_of, language=language), most, LONGEST_WORD)
