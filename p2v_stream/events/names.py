"""One spelling for each way of writing an author's name, and which names may be one."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import regex

_PLAIN = regex.compile(r"[A-Za-z. ]*")
_ACCENT = regex.compile(r"""\\["'`^~=.]|(?<=[\p{Latin}\p{Greek}])\p{M}+|[{}'’]""")
_PART = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:-[\p{L}\p{M}\p{N}]+)*")
_SUFFIXES = frozenset({"jr", "sr", "ii", "iii"})
# With a vowel, capitals are as likely a surname: "Wei LI".
_RUN_OF_INITIALS = regex.compile(r"\b(?!NG\b)[B-DF-HJ-NP-TV-Z]{2,3}\b")
_PARTICLES = frozenset({"da", "de", "del", "den", "der", "di", "dos", "la", "le", "van", "von"})
# DBLP numbers namesakes, and a family its generations.
_MARK = regex.compile(r"(?<=\p{L}\.?,? )(?:0\d{3}$|(?:[JS]r|III?)\b\.?)")
# An umlaut that is written out. "Xuemei", "Baek" and "Michael" have none.
_UMLAUT = regex.compile(r"(?<=[ao]|(?<![qxy])u)e(?=[^aeiouy])(?!l$)")
_STROKED = str.maketrans("øłđı", "oldi")
# A common short form, and how the names that it stands for begin. A rule for any name's start
# would take "Jun" for "Junjie".
_SHORT_FORMS = {
    "alex": "alexand", "andy": "andre", "ben": "benj", "chris": "christ", "dan": "daniel",
    "dave": "david", "doug": "douglas", "ed": "edw", "fred": "freder", "greg": "gregor",
    "jeff": "jeffr", "jim": "james", "joe": "joseph", "jon": "jonat", "ken": "kenneth",
    "matt": "matth", "mike": "michael", "nick": "nic", "phil": "philip", "rob": "robert",
    "ron": "ronald", "sam": "samuel", "steve": "ste", "tim": "timot", "tom": "thomas",
    "will": "william", "yu": "yuri",
}  # fmt: skip


@lru_cache(maxsize=1 << 16)
def fold_name(name: str) -> str:
    """Given names first, without case, accents, punctuation or a suffix.

    >>> fold_name("Müller, J.-P."), fold_name("Juan M. Maldacena, Jr.")
    ('j p muller', 'juan m maldacena')
    """
    if _PLAIN.fullmatch(name):  # as most are, and this is several times quicker
        parts = name.lower().replace(".", " ").split()
    else:
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", name).casefold())
        pieces = [_PART.findall(piece) for piece in unicodedata.normalize("NFC", bare).split(",")]
        parts = [part for piece in reversed(pieces) for part in piece]
    kept = [part for part in parts if part not in _SUFFIXES]
    return " ".join(kept if len(kept) > 1 else parts)  # "Smith JR" has initials, and no suffix


@lru_cache(maxsize=1 << 16)
def name_words(folded: str) -> tuple[str, ...]:
    """The words of a folded name, as they are compared.

    >>> name_words("joerg mueller-sørensen") == name_words("jorg muller sorensen")
    True
    """
    words = folded.translate(_STROKED).replace("-", " ").split()
    return tuple(_UMLAUT.sub("", word) if len(word) > 4 else word for word in words)


class Name(NamedTuple):
    given: tuple[str, ...]
    surname: str
    mark: str = ""  # tells namesakes apart, as "0001" and "jr" do

    @classmethod
    def of(cls, written: str) -> "Name":
        """Initials may be run together, and may follow the surname as they do in PubMed.

        >>> Name.of("de Vega HJ") == Name.of("de Vega, H.J.") == Name(("h", "j"), "de vega")
        True
        """
        spaced = _RUN_OF_INITIALS.sub(lambda run: " ".join(run[0]), written)
        mark = found[0].rstrip(".").lower() if (found := _MARK.search(spaced)) else ""
        parts = fold_name(spaced.removesuffix(mark) if mark.isdigit() else spaced).split(" ")
        while _is_initial(parts[-1]) and not all(map(_is_initial, parts)):
            parts.insert(0, parts.pop())
        cut = len(parts) - 1
        while cut > 1 and parts[cut - 1] in _PARTICLES:
            cut -= 1
        return cls(tuple(parts[:cut]), " ".join(parts[cut:]), "jr" if mark == "ii" else mark)

    @property
    def initial(self) -> str:
        return self.given[0][0] if self.given else ""

    @property
    def block(self) -> tuple[str, str]:
        """What all spellings of one person's name share: an initial, and the last word."""
        return self.initial.translate(_STROKED), "".join(name_words(self.surname)[-1:])

    @property
    def detail(self) -> int:
        return sum(map(len, self.given))

    def fits(self, other: "Name") -> bool:
        """Whether one person could sign both. Later given names may be left out.

        >>> [Name.of("Juan M. Li").fits(Name.of(n)) for n in ("J. Li", "J. P. Li", "Jun Li")]
        [True, False, False]
        >>> [Name.of("Chris M. Li").fits(Name.of(f"Christopher {n} Li")) for n in ("M.", "P.")]
        [True, False]
        >>> [Name.of("Ana B. Olmo Sauce").fits(Name.of(f"A. {n}-Sauce")) for n in ("Olmo", "Haya")]
        [True, False]
        """
        if self.block != other.block or "" != self.mark != other.mark != "":
            return False
        # A name may not show where its surname begins, so words that both end in count as that.
        words = [name_words(" ".join([*name.given, name.surname])) for name in (self, other)]
        n_shared = max(len(name_words(name.surname)) for name in (self, other))
        if not self.given or n_shared >= min(map(len, words)):
            return words[0] == words[1]
        if words[0][-n_shared:] != words[1][-n_shared:]:
            return False
        ours, theirs = (one[:-n_shared] for one in words)
        while min(len(ours), len(theirs)) > 1 and ours[-1] == theirs[-1] and len(ours[-1]) > 3:
            ours, theirs = ours[:-1], theirs[:-1]
        if "".join(ours) == "".join(theirs):  # "Xiao Ming" and "Xiaoming"
            return True
        short, full = sorted(("-".join(name_words(n.given[0])) for n in (self, other)), key=len)
        if short in _SHORT_FORMS and full.startswith(_SHORT_FORMS[short]):
            ours, theirs = ours[1:], theirs[1:]
        elif min(len(ours[0]), len(theirs[0])) > 1 and short != full:
            return False  # "Xiao-Ming" is not "Xiao" with a middle name
        return all(a in (b, b[0]) or b == a[0] for a, b in zip(ours, theirs, strict=False))


def _is_initial(part: str) -> bool:
    return len(part) == 1 and part.isascii() and part.isalpha()
