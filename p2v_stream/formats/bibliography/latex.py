"""Text as LaTeX that needs no package, and that can run no command of its own."""

# ruff: noqa: RUF001, RUF002  (signs that look like others are its subject)

import re
import unicodedata
from functools import cache

from p2v_stream.events.tex import FORMULA, without_tex
from p2v_stream.formats.bibliography.formulas import STAND_INS, SYMBOLS, is_harmless

_SIGNS = {ord(sign): f"\\{sign}" for sign in "$%&#_"} | {
    ord(sign): f"\\text{name}{{}}"
    for sign, name in {
        "\\": "backslash",
        "{": "braceleft",
        "}": "braceright",
        "~": "asciitilde",
        "^": "asciicircum",
        "<": "less",
        ">": "greater",
        "|": "bar",
    }.items()
}
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=[`!?])(?=`)")
_FORMULA = re.compile(f"({FORMULA})")
_TEX_ACCENT = re.compile(
    r"""\{\\["'`^~](?:[A-Za-z]|\{[A-Za-z]\})\}|\\["'`^~](?:[A-Za-z]|\{[A-Za-z]\})"""
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_COMMAND = re.compile(r"\\([A-Za-z]+)")

_MARKS = (
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0331\u0328"
)
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvdcbk", strict=True))
_LETTERS = dict(
    zip("ßæÆøØœŒłŁı", ("ss", "ae", "AE", "o", "O", "oe", "OE", "l", "L", "i"), strict=True)
)
_NATIVE = "–—‘’“”…¡¿°§¶©®™£€¥±×÷µ·½¼¾¹²³†‡•‰ªº\u2010\u2011\u2012\u2015"
# LaTeX knows these, but has them only in other fonts than its default ones.
_ELSEWHERE = {
    "đ": ("dj", "d"), "Đ": ("DJ", "D"), "ð": ("dh", "d"), "Ð": ("DH", "D"), "þ": ("th", "th"),
    "Þ": ("TH", "Th"), "ŋ": ("ng", "n"), "Ŋ": ("NG", "N"), "„": ("quotedblbase", ",,"),
    "‚": ("quotesinglbase", ","), "«": ("guillemetleft", "``"), "»": ("guillemetright", "''"),
    "‹": ("guilsinglleft", "`"), "›": ("guilsinglright", "'"), "˛": ("textogonekcentered", ""),
}  # fmt: skip
_OGONEK = r"\ProvideTextCommandDefault{\k}[1]{\c{#1}}"
# Signs that a formula sets well, but that no command stands for.
_IN_MATH = {
    **{sign: f"_{{{plain}}}" for sign, plain in zip("₀₁₂₃₄₅₆₇₈₉₊₋", "0123456789+-", strict=True)},
    **{sign: f"^{{{plain}}}" for sign, plain in zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻", "0456789+-", strict=True)},
    "−": "-",
    "′": "'",
    "″": "''",
    "ο": "o",
    **{
        greek: rf"\mathrm{{{latin}}}"
        for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
    },
}
_FROM_MATH = {
    rf"\ensuremath{{{tex}}}": sign for sign, tex in _IN_MATH.items() if not sign.isalpha()
}
_SET_IN_MATH = re.compile("|".join(map(re.escape, _FROM_MATH)))
_LOOK_ALIKE = {"⩽": "≤", "⩾": "≥", "≦": "≤", "≧": "≥", "∆": "Δ", "ʼ": "'", "ʻ": "`", "\u2044": "/"}


def escaped(text: str) -> str:
    return _LIGATURE.sub("{}", text.translate(_SIGNS))


def with_signs(tex: str) -> str:
    r"""
    >>> with_signs(Typesetter()("CO₂ at −4"))
    'CO₂ at −4'
    """
    return _SET_IN_MATH.sub(lambda match: _FROM_MATH[match[0]], tex) if "\\" in tex else tex


class Typesetter:
    r"""Notes the definitions that its texts need, for the file's preamble.

    >>> print(Typesetter()(r"TNF-α & $\sqrt{s}$, not $\bye$"))
    TNF-\ensuremath{\alpha} \& $\sqrt{s}$, not \$\textbackslash{}bye\$
    """

    def __init__(self) -> None:
        self.preamble: set[str] = set()  # none replaces what a package has defined
        self.unknown: set[str] = set()  # letters that pdfLaTeX cannot set

    def __call__(self, text: str) -> str:
        pieces = _FORMULA.split(unicodedata.normalize("NFC", text))
        return "".join(
            (at % 2 and self._formula(piece)) or self._prose(piece)
            for at, piece in enumerate(pieces)
        )

    def _prose(self, text: str) -> str:
        text = _TEX_ACCENT.sub(lambda accent: without_tex(accent[0]), text)
        return _NOT_ASCII.sub(lambda char: self._character(char[0]), escaped(text))

    def _formula(self, text: str) -> str:
        math = text[2:-2] if text.startswith(("$$", "\\(")) else text[1:-1]
        math = _NOT_ASCII.sub(lambda char: f"{{{_in_math().get(char[0], char[0])}}}", math)
        if not is_harmless(math):
            return ""
        for name in STAND_INS.keys() & _COMMAND.findall(math):
            self._provide(name, STAND_INS[name])
        return f"${math}$"

    def _character(self, char: str) -> str:
        """One that has no command stays, and the preamble says what pdfLaTeX is to print for it."""
        if "\u0328" in unicodedata.normalize("NFD", char)[1:]:
            self.preamble.add(_OGONEK)
        if char in _ELSEWHERE:
            name, plain = _ELSEWHERE[char]
            self.preamble.add(rf"\ProvideTextCommandDefault{{\{name}}}{{{plain}}}")
        if char in _NATIVE or char in _LETTERS or char in _ELSEWHERE:
            return char
        if command := _accented(char):
            return char if char <= "ž" else f"{{{command}}}"
        if math := _in_math().get(char):
            return rf"\ensuremath{{{math}}}"
        if unicodedata.category(char) == "Cf":
            return ""
        plain = _LOOK_ALIKE.get(char) or unicodedata.normalize("NFKD", char)
        plain = "".join(part for part in plain if not unicodedata.combining(part))
        if not all(part.isascii() or part in _LETTERS or part in _in_math() for part in plain):
            self.unknown.add(char)
            plain = "?"
        self._provide(rf"u8:\detokenize{{{char}}}", self._prose(plain))
        return char

    def _provide(self, name: str, meaning: str) -> None:
        self.preamble.add(rf"\expandafter\providecommand\csname {name}\endcsname{{{meaning}}}")


def special_character(letters: str, tex: Typesetter) -> str:
    r"""In braces that start with a command, BibTeX takes anything for one letter.

    >>> special_character("Éa", Typesetter()), special_character("小", Typesetter())
    ("{\\'E}a", '{\\relax 小}')
    """
    pieces = []
    for char in letters:
        text = tex(char)
        command = _accented(char) or (char in _LETTERS and f"\\{_LETTERS[char]}")
        command = command or f"\\relax {text}"
        pieces.append(text if char.isascii() else f"{{{command}}}")
    return "".join(pieces)


def _accented(char: str) -> str | None:
    base, *marks = list(unicodedata.normalize("NFD", char))
    if not (marks and base.isascii() and base.isalpha() and {*marks} <= _ACCENTS.keys()):
        return None
    for accent in map(_ACCENTS.__getitem__, marks):
        base = f"\\{accent}{{{base}}}" if accent.isalpha() or len(base) > 1 else f"\\{accent}{base}"
    return base


@cache
def _in_math() -> dict[str, str]:
    """By what each command is read as, so that it is read back as the same sign."""
    signs = {without_tex(f"\\{name}"): f"\\{name}" for name in reversed(SYMBOLS)}
    return {k: v for k, v in signs.items() if len(k) == 1 and not k.isascii()} | _IN_MATH
