"""Text to tokens: markup out, case and accents folded, stop words out, stemmed."""

import html
import re
import threading
import unicodedata
from importlib.resources import files

import regex
from Stemmer import Stemmer

from p2v_stream.events._words import tokens_in
from p2v_stream.events.remembered import Remembered

LONGEST_WORD = 40
LONGEST_TEXT = 200_000  # characters
PIECES_REMEMBERED = 1 << 18

STOP_WORDS = frozenset(
    word
    for line in files(__package__).joinpath("stop_words.txt").read_text("utf-8").splitlines()
    for word in line.partition("#")[0].split()
)
# Attributes need their `=`, so the inequality in "a<b and c>d" is not taken for a tag.
_TAG = re.compile(r"""</?([a-zA-Z][\w:-]{0,30})(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'))*\s*/?>""")
_ENDLESS_ENTITY = re.compile(r"&#\d{10,};?")  # `int` refuses thousands of digits
_INSIDE_WORDS = frozenset({"b", "bold", "em", "i", "italic", "sc", "strong", "sub", "sup"})
_TEX_ACCENT = re.compile(r"""\{?\\["'`^~=.]\{?([a-z])\}{0,2}""")
_ORNAMENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|\p{Cf}")
_UNSPACED = r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_WORD = regex.compile(rf"(?V1)([{_LETTER}&&{_UNSPACED}]+)|([{_LETTER}--{_UNSPACED}]+)")
_stemmer, _stemmer_lock = Stemmer("english", 0), threading.Lock()


def tokenise(text: str) -> list[str]:
    """The tokens of a title, an abstract or a sentence, in order.

    >>> tokenise("The <i>Schrödinger</i> equations of 2 strings")
    ['schroding', 'equat', 'string']
    """
    return tokens_in(without_markup(text).lower(), _remembered)


def without_markup(text: str) -> str:
    """Without HTML's tags and entities, and cut to the longest text that is read."""
    return unescape(_TAG.sub(_tag_gap, text[:LONGEST_TEXT]))


def without_accents(text: str) -> str:
    """In lower case too."""
    bare = _ORNAMENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def words_in(text: str) -> list[str]:
    """Runs of letters and digits. In a script with no spaces, pairs of characters stand in."""
    words: list[str] = []
    for unspaced, word in _WORD.findall(text):
        words += [word] if word else (unspaced[i : i + 2] for i in range(max(len(unspaced) - 1, 1)))
    return words


def stem(word: str) -> str:
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def unescape(text: str) -> str:
    """
    >>> unescape("caf&#233; &amp; t&#" + "9" * 5000 + ";ea")
    'café & tea'
    """
    return html.unescape(_ENDLESS_ENTITY.sub("", text))


def _tag_gap(tag: re.Match[str]) -> str:
    return "" if tag[1].rpartition(":")[2].lower() in _INSIDE_WORDS else " "


def _tokens_of(piece: str) -> tuple[str, ...]:
    if "\\" in piece:
        piece = _TEX_ACCENT.sub(r"\1", piece)
    if not piece.isascii():
        piece = without_accents(piece)
    tokens: list[str] = []
    for unspaced, word in _WORD.findall(piece):
        if unspaced:
            tokens += words_in(unspaced)
        elif 1 < len(word) <= LONGEST_WORD and not word.isdigit() and word not in STOP_WORDS:
            tokens.append(stem(word))
    return tuple(tokens)


_remembered = Remembered(_tokens_of, PIECES_REMEMBERED, LONGEST_WORD)
