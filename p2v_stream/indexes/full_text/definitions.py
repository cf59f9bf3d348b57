"""The acronyms that a text defines, as in "conformal field theory (CFT)"."""

import re
from collections.abc import Iterable, Iterator

from p2v_stream.indexes.full_text.words import STOP_WORDS, Words, stem, words_of

LONGEST_FORM = 120  # characters
_ACRONYM = r"[A-Za-z][a-z]{0,3}[A-Z][A-Za-z]{0,8}"
_BRACKETED = re.compile(r"\(([A-Za-z][^(),;]{1,120})[),;]")
_ALONE, _AT_THE_END = re.compile(_ACRONYM), re.compile(rf"\b({_ACRONYM})\s$")
_CLAUSE_END = re.compile(r"[();:]|\.\s")


def definitions_in(text: str) -> Iterator[tuple[str, Words]]:
    """Each acronym, in lower case and the singular, with its long form. Either may be in brackets.

    >>> [*definitions_in("On deep domain adaptations (DDAs), and EEG (electroencephalography).")]
    [('dda', ('deep', 'domain', 'adaptations')), ('eeg', ('electroencephalography',))]
    """
    for found in _BRACKETED.finditer(text):
        before = text[max(found.start() - LONGEST_FORM, 0) : found.start()]
        if _ALONE.fullmatch(found[1]):
            written, long = found[1], _CLAUSE_END.split(before)[-1]
        elif last := _AT_THE_END.search(before[-16:]):
            written, long = last[1], found[1]
        else:
            continue
        acronym = (written.removesuffix("s") if len(written) > 2 else written).lower()
        if acronym not in STOP_WORDS and (words := _spelling_out(acronym, words_of(long))):
            yield acronym, words


def acronym_key(acronym: str) -> str:
    """The index has this for each paper that defines it. No word has a bracket."""
    return f"({acronym})"


def long_form_key(words: Iterable[str]) -> str:
    return f"[{''.join(stem(word) for word in words if word not in STOP_WORDS)}]"


def _spelling_out(acronym: str, words: list[str]) -> Words:
    """The last words that have it as their initials, or else the fewest that hold its letters."""
    ends = [(*words[-n:],) for n in range(1, min(len(words), 2 * len(acronym)) + 1)]
    ends = [end for end in ends if end[0][0] == acronym[0] and end[0] not in STOP_WORDS]
    for end in ends:
        if acronym == "".join(word[0] for word in end if word not in STOP_WORDS):
            return end
    for end in ends:
        letters = iter(joined := "".join(end))
        is_longer = len(joined) > 2 * len(acronym) and acronym not in end
        if is_longer and all(letter in letters for letter in acronym):
            return end
    return ()
