"""Whether two records that an id connects are different works all the same."""

import re

from p2v_stream.events.matching.copies import YEARS_TO_PRINT, contradict, titles_differ
from p2v_stream.events.matching.work import DISTINCT_TITLE, LONGEST_TITLE, Work
from p2v_stream.events.text import tokenise

TEXT_COMPARED = 5000  # characters
TELLING_ABSTRACT = 8  # distinct words. A shorter one may only say that there is none

_NUMERAL = re.compile(r"\d+|[ivx]+|one|two|three|four|five|six|seven|eight|nine|ten")


def plainly_different(one: Work, other: Work) -> bool:
    """Whether more sets them apart than a revision, a translation or a correction would.

    What either record lacks is no evidence.

    >>> soil = Work({"title": "Carbon in alpine soil"})
    >>> titles = "Black hole entropy", "The soil of the Alps stores carbon"
    >>> [plainly_different(soil, Work({"title": title})) for title in titles]
    [True, False]
    """
    authors, abstracts = _share_an_author(one, other), _share_an_abstract(one, other)
    if _have_one_title(one, other):
        is_common = len(one.letters) < DISTINCT_TITLE  # such as "Editorial"
        return authors is False and (abstracts is False or (is_common and not abstracts))
    if _share_a_subject(one, other) is False:
        if abstracts is not None:
            return not abstracts or authors is False
        is_near = not (one.year and other.year) or abs(one.year - other.year) <= YEARS_TO_PRINT
        return not (is_near and one.surnames and one.surnames == other.surnames)
    if not (one.letters and other.letters) and abstracts is None:
        return False
    return False in (authors, abstracts) and True not in (authors, abstracts)


def seem_different(one: Work, other: Work) -> bool:
    """For records that both list a third id. It may be a journal's, so they must agree more."""
    if plainly_different(one, other):
        return True
    if not (one.letters and other.letters):
        return False
    if _numerals(one) != _numerals(other):
        return True
    abstracts = _share_an_abstract(one, other)
    if _have_one_title(one, other):
        is_common = len(one.letters) < DISTINCT_TITLE
        return is_common and not abstracts and contradict(Work(one.record), Work(other.record))
    if not _share_a_subject(one, other):
        return not abstracts
    return not (_share_an_author(one, other) if abstracts is None else abstracts)


def _have_one_title(one: Work, other: Work) -> bool:
    if not (one.letters and other.letters) or titles_differ(one.letters, other.letters):
        return False
    return _numerals(one) == _numerals(other)


def _numerals(work: Work) -> list[str]:
    return [word for word in work.words if _NUMERAL.fullmatch(word)]


def _share_a_subject(one: Work, other: Work) -> bool | None:
    """By their titles or, if either has none, by all their text."""
    if one.letters and other.letters:
        ours, theirs = (_stems(w.record["title"][:LONGEST_TITLE]) for w in (one, other))
    else:
        texts = (
            f"{w.record.get('title', '')} {w.record.get('abstract', '')}" for w in (one, other)
        )
        ours, theirs = map(_stems, texts)
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs)) if ours and theirs else None


def _share_an_abstract(one: Work, other: Work) -> bool | None:
    ours, theirs = (_stems(work.record.get("abstract", "")) for work in (one, other))
    if not (fewest := min(len(ours), len(theirs))):
        return None
    if 2 * len(ours & theirs) <= fewest:
        return False
    return fewest >= TELLING_ABSTRACT or None


def _share_an_author(one: Work, other: Work) -> bool | None:
    if not (one.surnames and other.surnames):
        return None
    return not (
        one.surnames.isdisjoint(other.names | other.surnames)
        and other.surnames.isdisjoint(one.names)
    )


def _stems(text: str) -> set[str]:
    return {*tokenise(text[:TEXT_COMPARED])}
