"""British spellings as American ones. A rule may also change other words, if it joins none."""

import re

_IN_RE = "cent|met|lit|fib|theat|spect|calib|lust|tit|goit|meag|euv"
_AFTER_IS = r"e[dsr]?|ers|ing|ation\w*|able|ability"
_RULES = {
    rf"(?<=\w\w[^aouvw])(?<!prec|conc|ract)is(?=(?:{_AFTER_IS})$)": "iz",
    r"(?<=\wl)ys(?=(?:e[dr]?|ers|ing)$)": "yz",
    r"(?<=\w\w)(?<!^fl)our": "or",
    r"ae(?=m(?!er)|sth|tiol|o|v)|(?<=p)ae(?=d)|(?<=[cfn])ae(?=c|s[ai])": "e",
    r"^oe(?=s|d)|oe(?=str|a|ic$|uv|lia|ba)|(?<=^f)oe(?=t)|(?<=hom)oe(?=o)": "e",
    r"(?<=[lg]o)gue(?=s?$)": "g",
    r"(?<=gra)mme(?=s?$)": "m",
    r"(?<=defen|offen|licen|reten)c": "s",
    r"(?<=pract)is(?=e|ing)": "ic",
    r"(?<=sul)ph": "f",
    r"(?<=alumin)ium": "um",
    r"(?<=^ag)eing": "ing",
    r"(?<=dg)ement": "ment",
    r"(?<=art)efact": "ifact",
    r"(?<=^m)oul(?=[dt])": "ol",
    r"^sceptic": "skeptic",
    r"^grey": "gray",
    r"^tyre": "tire",
    r"^aeroplane": "airplane",
    r"^disc(?=s?$)": "disk",
    r"^plough": "plow",
}
# Every rule needs one of these, and looking for them is far quicker.
_HINT = re.compile(
    r"is[eiac]|ys[ei]|ou[rlg]|ae|oe|gue|mme|enc|lph|niu|ge[im]|tef|sce|yre|[tbvg]r[ei]"
)
_START = "(?=^|is|ys|ou|ae|oe|gue|mme|c|ph|iu|e[fim])"  # of any rule, which spares trying each
_BRITISH = re.compile(_START + f"(?:{'|'.join(f'({pattern})' for pattern in _RULES)})")
_AMERICAN = ["", *_RULES.values()]
_ENDING_IN_RE = re.compile(rf"({_IN_RE})r(?:e|e(s)|(ed|ing))$")


def american(word: str) -> str:
    """
    >>> [*map(american, ["colourised", "haemolyse", "centred", "kilometres", "superstring"])]
    ['colorized', 'hemolyze', 'centered', 'kilometers', 'superstring']
    """
    if not _HINT.search(word):
        return word
    word = _BRITISH.sub(lambda found: _AMERICAN[found.lastindex or 0], word)
    return _ENDING_IN_RE.sub(r"\1er\2\3", word) if "r" in word[-4:] else word
