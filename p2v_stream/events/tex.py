"""TeX as Unicode. Formulas, and TeX that cannot be read, stay as they are written."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

_TEX = re.compile(r"[\\{}~]|--|``|''")
# People rarely escape a price. So where an amount follows the first $, the second must stand as
# the end of a formula does: after no space, and before no digit.
FORMULA = (
    r"\$\$[^$]+\$\$|\$(?! ?\d)(?:\\.|[^$\\])+(?<![ \d])\$"
    r"|\$(?=[^\s.,;)])(?:\\.|[^$\\])+(?<! )\$(?!\d)"
    r"|\$[\\^_{](?:\\.|[^$\\])*\$|\$ (?!\d)[^$]{1,80} \$(?! ?\d)|\\\(.{1,1000}?\\\)"
)
# A tilde that ties no two words means "about".
_KEPT = re.compile(rf"(?P<kept>{FORMULA}|https?://[^\s{{}}\\]+|(?<![^\s(=])~|[$%&#])|\\.", re.S)
# What pylatexenc raises for a macro that lacks its arguments, or for braces nested too deeply.
_MALFORMED = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
_STAND_IN = "\ue000"
# Macros that pylatexenc would drop, with the text that they hold.
_FONTS = ("texttt", "textsf", "textup", "textmd", "textnormal", "mbox", "hbox", "enquote", "url")
_POINTERS = ("cite", "citet", "citep", "ref", "eqref")  # whose keys stay, in brackets
_SYMBOLS = {
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "LaTeX": "LaTeX",
    "TeX": "TeX",
    "textbackslash": "\\",
    "textasciitilde": "~",
    "textasciicircum": "^",
    "textunderscore": "_",
    "textbraceleft": "{",
    "textbraceright": "}",
    "textquotesingle": "'",
    "textquotedbl": '"',
    **dict.fromkeys(("relax", "protect", "xspace", "ignorespaces", "unskip", "noindent"), ""),
    **dict.fromkeys(("bf", "em", "it", "rm", "sc", "sf", "sl", "tt", "small", "large"), ""),
    **dict.fromkeys(("bfseries", "itshape", "scshape", "upshape", "normalfont"), ""),
    "euro": "€",
    **dict.fromkeys(("par", "newline", "newblock"), " "),
}


def without_tex(text: str) -> str:
    r"""
    >>> without_tex(r"\texttt{Caf\'e} in {\LaTeX}, \href{link}{here}: $x^2$ for $5 in \apj")
    'Café in LaTeX, here: $x^2$ for $5 in \\apj'
    """
    if not _TEX.search(text):
        return text
    kept: dict[str, int] = {}

    def hide(match: re.Match[str]) -> str:
        if not match["kept"]:
            return match[0]
        return f"{_STAND_IN}{kept.setdefault(match[0], len(kept))}{_STAND_IN}"

    try:
        decoded = _decoder()(_KEPT.sub(hide, text.replace(_STAND_IN, "")))
    except _MALFORMED:
        return text
    pieces = list(kept)
    return re.sub(rf"{_STAND_IN}(\d+){_STAND_IN}", lambda match: pieces[int(match[1])], decoded)


@cache
def _decoder() -> Callable[[str], str]:
    from pylatexenc import latex2text, latexwalker
    from pylatexenc.macrospec import std_macro

    syntax = latexwalker.get_default_latex_context_db()
    arguments = dict.fromkeys(_FONTS, "{") | {"href": "{{", "noopsort": "{"}
    arguments |= dict.fromkeys(_POINTERS, "[[{")
    syntax.add_context_category("p2v", [std_macro(*m) for m in arguments.items()], prepend=True)
    meaning = latex2text.get_default_latex_context_db()
    texts = _SYMBOLS | dict.fromkeys(_FONTS, "%(1)s") | {"href": "%(2)s", "noopsort": ""}
    texts |= dict.fromkeys(_POINTERS, "[%(3)s]")
    macros = [latex2text.MacroTextSpec(*macro) for macro in texts.items()]
    meaning.add_context_category("p2v", macros, prepend=True)
    meaning.set_unknown_macro_spec(latex2text.MacroTextSpec("", _unknown))
    decoder = latex2text.LatexNodes2Text(meaning, math_mode="verbatim")
    return partial(decoder.latex_to_text, latex_context=syntax)


def _unknown(node: Any) -> str:
    """A macro with an argument only styles it. One with none stands for words, so it stays."""
    after = node.parsing_state.s[node.pos + node.len :][:2]
    is_style = (after[:1] == "{" and after != "{}") or not node.macroname.isalpha()
    return "" if is_style else str(node.latex_verbatim())
