"""References to one work of which one says less, so that they share no key.

Web of Science abbreviates a book's title and cuts it off, and gives no title for an article, which
may have no page either. Other references leave out a subtitle.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from p2v_stream.events.matching.reference import Reference
from p2v_stream.events.matching.words import abbreviates, key, telling, words_of
from p2v_stream.events.matching.work import by_issuer, ids_conflict

CUT_AT = 19  # characters of Web of Science's title, with or without a last space
LONGEST_SKIPPED = 4  # letters of a word that it may leave out, as "with" or "des"
RARE_NAME = 7  # letters, with initials. "Wang Y" has many articles in a large journal's volume


class _Form(NamedTuple):
    cited: Reference
    author: str
    title: list[str]
    words: list[str]  # from the title's start to the reference's end
    stops: set[int]  # how many of these come before each punctuation mark


def group_key(cited: Reference) -> int:
    """Only references that share it are compared. It is 0 where a page tells the work."""
    is_vague = cited.page in ("", "1") and cited.surnames and cited.years
    return key("group", cited.surnames[0], cited.initial, cited.years[0]) if is_vague else 0


def pairs_among(texts: Mapping[int, str]) -> Iterator[tuple[int, int]]:
    """Those of one group that cite one work. One that could stand for two works joins neither."""
    forms = {entry: _form(text) for entry, text in texts.items()}
    titled = {entry: form for entry, form in forms.items() if form.cited.has_title}
    whole = {entry: form for entry, form in titled.items() if not form.cited.is_terse}
    shortened: dict[int, list[int]] = {}
    for entry, form in forms.items():
        longer = [e for e, other in whole.items() if e != entry and _shortens(form, other)]
        longer.sort(key=lambda e: len(whole[e].title))
        titles = [whole[e].title for e in longer]
        if form.cited.is_terse and longer and all(_starts(title, titles[0]) for title in titles):
            longer = [e for e in longer if whole[e].title == titles[0]]  # the subtitles may differ
        elif not all(_starts(second, first) for first, second in pairwise(titles)):
            continue
        for other in longer:
            shortened.setdefault(other, []).append(entry)
    for other, entries in shortened.items():
        issued = {entry: by_issuer(forms[entry].cited.ids) for entry in (other, *entries)}
        for entry in entries:
            if not any(ids_conflict(issued[entry], theirs) for theirs in issued.values()):
                yield entry, other


@lru_cache(maxsize=1 << 10)
def _form(text: str) -> _Form:
    cited, words, stops = Reference(text), [], set()
    first, stop = cited.title_span
    for piece in cited.pieces[first:]:
        words += telling(piece.words)
        stops.add(len(words))
    title = telling([word for piece in cited.pieces[first:stop] for word in piece.words])
    return _Form(cited, "".join(words_of(text.partition(",")[0])), title, words, stops)


def _shortens(short: _Form, whole: _Form) -> bool:
    ours, theirs = short.cited, whole.cited
    if ours.volume and theirs.volume and ours.volume != theirs.volume:
        return False
    if not ours.is_terse:
        is_main = _starts(whole.title, short.title) and len(short.title) in whole.stops
        return ours.has_title and len(short.title) > 1 and is_main
    if ours.volume and theirs.volume:
        is_rare = short.author == whole.author and len(short.author) >= RARE_NAME
        is_placed = ours.page == theirs.page and bool(ours.page or is_rare)
        return is_placed and abbreviates(ours.source, theirs.source)
    is_cut = len(" ".join(word for piece in ours.pieces for word in piece.words)) >= CUT_AT
    ends = _ends_of(short.words, whole.words)
    return bool(short.words) and bool(ends if is_cut else ends & whole.stops)


def _starts(words: list[str], first: list[str]) -> bool:
    return words[: len(first)] == first


def _ends_of(short: list[str], words: list[str]) -> set[int]:
    """How many of the first words the short ones may stand for.

    >>> _ends_of(["hdb", "moss"], ["handbook", "with", "mosses", "walls"])
    {3}
    """
    ends = {0}
    for part in short:
        ends |= {end + 1 for end in ends if len("".join(words[end : end + 1])) <= LONGEST_SKIPPED}
        ends = {end + 1 for end in ends if end < len(words) and _stands_for(part, words[end])}
    return ends


def _stands_for(part: str, word: str) -> bool:
    if not part.isalpha() or set(word) <= set("ivx"):
        return part == word
    rest = iter(word)
    return part[0] == word[0] and all(letter in rest for letter in part)
