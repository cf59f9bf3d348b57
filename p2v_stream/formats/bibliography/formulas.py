"""Which formulas LaTeX is sure to set, with no package and no effect on the document."""

import re
from collections import deque

LONGEST, DEEPEST = 1000, 10

_SYMBOLS = """
alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi
varpi rho varrho sigma varsigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda Xi Pi
Sigma Upsilon Phi Psi Omega aleph hbar ell wp Re Im partial infty prime emptyset nabla surd top bot
angle triangle forall exists neg flat natural sharp sum prod coprod int oint bigcap bigcup bigoplus
bigotimes pm mp times div cdot ast star circ bullet cap cup vee wedge setminus oplus ominus otimes
oslash odot dagger ddagger diamond leq geq le ge neq ne ll gg sim simeq approx cong equiv propto
prec succ preceq succeq subset supset subseteq supseteq in ni notin mid parallel perp models vdash
asymp doteq rightarrow leftarrow to gets leftrightarrow Rightarrow Leftarrow Leftrightarrow mapsto
longrightarrow longleftarrow longleftrightarrow hookrightarrow rightleftharpoons uparrow downarrow
langle rangle lfloor rfloor lceil rceil vert Vert backslash ldots cdots dots quad qquad not imath
sin cos tan sinh cosh tanh exp log ln lim max min sup inf det dim ker deg gcd arg Pr bmod
"""
SYMBOLS = _SYMBOLS.split()
# Those of the AMS's packages, with what is printed in a document that lacks them.
STAND_INS = {
    "mathbb": r"\mathbf",
    "mathfrak": r"\mathbf",
    "mathscr": r"\mathcal",
    "boldsymbol": r"\mathbf",
    "operatorname": r"\mathrm",
    "text": r"\textrm",
    "lesssim": r"\leq",
    "gtrsim": r"\geq",
    "leqslant": r"\leq",
    "geqslant": r"\geq",
}
_ALONE = {*SYMBOLS, *",;:! %&#_$|", "lesssim", "gtrsim", "leqslant", "geqslant"}
_ALONE |= {"cal", "rm", "bf", "it"}
_FONTS = {"mathrm", "mathbf", "mathit", "mathsf", "mathtt", "mathcal", "mathbb", "mathfrak"}
_ARGUMENTS = dict.fromkeys([*_FONTS, "mathscr", "boldsymbol", "operatorname"], 1) | {"frac": 2}
_ARGUMENTS |= dict.fromkeys(("sqrt", "bar", "hat", "tilde", "vec", "dot", "ddot", "overline"), 1)
_ARGUMENTS |= dict.fromkeys(("widehat", "widetilde", "underline"), 1)
_PROSE = {"text", "textrm", "textit", "textbf", "mbox"}
_DELIMITERS = {*"()[]|./", r"\{", r"\}", r"\|", r"\langle", r"\rangle"}
_SCRIPTS_OF_ONE = {
    *SYMBOLS[: SYMBOLS.index("Re")],
    "prime",
    "infty",
    "pm",
    "ast",
    "star",
    "circ",
    "dagger",
    "perp",
}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\S", re.DOTALL)
_PLAIN = re.compile(r"[A-Za-z0-9+\-*/=<>()\[\]|.,;:!?~]")


def is_harmless(math: str) -> bool:
    r"""
    >>> [is_harmless(m) for m in (r"\frac{a_i^2}{\left(b\right)}", "x^a^b", r"\sqrt", r"\def\a{}")]
    [True, False, False, False]
    """
    tokens = deque(_TOKEN.findall(math))
    # BibTeX counts a brace even after a backslash.
    depths = [0]
    for brace in re.findall("[{}]", math[:LONGEST]):
        depths.append(depths[-1] + (1 if brace == "{" else -1))
    is_sound = 0 < len(math) <= LONGEST and min(depths) == depths[-1] == 0 and bool(tokens)
    is_sound &= not re.search(r"'\s+['^]", math)  # after a space, a prime is a whole superscript
    return is_sound and _is_list(tokens, "", 0)


def _is_list(tokens: deque[str], end: str, depth: int) -> bool:
    """Takes the tokens up to `end`, and that too."""
    scripts = ""
    while tokens and depth < DEEPEST:
        if (token := tokens.popleft()) == end:
            return True
        if token == "'":  # a superscript, which may go on in another
            if "^" in scripts or scripts.endswith("'_"):
                return False
            scripts += token
        elif token in ("^", "_"):
            if token in scripts or scripts.endswith("'_") or not _is_argument(tokens, depth, True):
                return False
            scripts += token
        elif _is_atom(token, tokens, depth):
            scripts = scripts if token[1:] in ("cal", "rm", "bf", "it") else ""
        else:
            return False
    return not (end or tokens)


def _is_atom(token: str, tokens: deque[str], depth: int) -> bool:
    name = token[1:] if token.startswith("\\") else ""
    if token == "{":
        return _is_list(tokens, "}", depth + 1)
    if name == "left":
        is_opened = _next(tokens) in _DELIMITERS and _is_list(tokens, r"\right", depth + 1)
        return is_opened and _next(tokens) in _DELIMITERS
    if name in _PROSE:
        is_opened = _next(tokens) == "{"
        while _PLAIN.fullmatch(token := _next(tokens)):
            pass
        return is_opened and token == "}"
    if name in _ARGUMENTS:
        return all(_is_argument(tokens, depth) for _ in range(_ARGUMENTS[name]))
    return name in _ALONE or name in ("{", "}") or bool(_PLAIN.fullmatch(token))


def _is_argument(tokens: deque[str], depth: int, is_script: bool = False) -> bool:
    if (token := _next(tokens)) == "{" or (is_script and token[1:] in {*_FONTS, "text"}):
        return _is_atom(token, tokens, depth + 1)
    is_symbol = token.startswith("\\") and token[1:] in _SCRIPTS_OF_ONE
    return is_symbol or (token not in "[~" and bool(_PLAIN.fullmatch(token)))


def _next(tokens: deque[str]) -> str:
    return tokens.popleft() if tokens else ""
