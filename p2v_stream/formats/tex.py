"""TeX as Unicode. Formulas stay as they are written."""

import re
from collections.abc import Callable
from functools import cache, partial

_TEX = re.compile(r"[\\{}~]|--|``|''")
_BARE_SIGN = re.compile(r"(?<!\\)([%&#])")
# Macros that pylatexenc would drop, with the text that they hold.
_FONTS = ("texttt", "textsf", "textup", "textmd", "textnormal", "mbox", "hbox", "enquote")
_SYMBOLS = {"textless": "<", "textgreater": ">", "textbar": "|", "LaTeX": "LaTeX", "TeX": "TeX"}


def without_tex(text: str) -> str:
    r"""
    >>> without_tex(r"\texttt{Caf\'e} in {\LaTeX}, \href{link}{here}: $x^2$")
    'Café in LaTeX, here: $x^2$'
    """
    return _decoder()(_BARE_SIGN.sub(r"\\\1", text)) if _TEX.search(text) else text


@cache
def _decoder() -> Callable[[str], str]:
    from pylatexenc import latex2text, latexwalker
    from pylatexenc.macrospec import std_macro

    syntax = latexwalker.get_default_latex_context_db()
    arguments = dict.fromkeys(_FONTS, "{") | {"href": "{{"}
    syntax.add_context_category("p2v", [std_macro(*m) for m in arguments.items()], prepend=True)
    meaning = latex2text.get_default_latex_context_db()
    texts = _SYMBOLS | dict.fromkeys(_FONTS, "%(1)s") | {"href": "%(2)s"}
    macros = [latex2text.MacroTextSpec(*macro) for macro in texts.items()]
    meaning.add_context_category("p2v", macros, prepend=True)
    decoder = latex2text.LatexNodes2Text(meaning, math_mode="verbatim")
    return partial(decoder.latex_to_text, latex_context=syntax)
