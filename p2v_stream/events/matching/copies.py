"""Whether two records are of one work."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.matching.evidence import SHORTEST_MAIN_TITLE, is_misspelling
from p2v_stream.events.matching.words import abbreviates, telling, words_of
from p2v_stream.events.matching.work import DISTINCT_TITLE, IdRank, Work, ids_conflict

_PREPRINT_SERVERS = frozenset({"arxiv", "corr", "preprint", "biorxiv", "medrxiv", "ssrn"})
# Of bioRxiv and medRxiv, whose publisher has journals too, SSRN, Research Square and Preprints.org.
_PREPRINT_DOI = re.compile(r"10\.(?:1101/\d|2139/ssrn|21203/rs|20944/preprints)")
_ABSTRACT_COMPARED = 5000  # characters
YEARS_TO_PRINT = 2  # between a work and its translation, or its preprint


def are_copies(one: Work, other: Work) -> bool:
    """Whether it is safe to join them. Where both have real ids, they must agree in more."""
    if ids_conflict(one.issued, other.issued):
        return False
    if _have_one_place(one, other):
        is_same = not _differ(one.initial, other.initial) and _share_a_first_author(one, other)
        is_clear = len(one.letters) >= DISTINCT_TITLE or _venues_agree(one, other)
        if is_same and is_clear and abs(one.year - other.year) <= 1 and _titles_agree(one, other):
            return True
    if IdRank.MADE not in (one.id_rank, other.id_rank):
        # An article may be numbered, or not yet in an issue, and so lack pages on either side.
        is_clear = len(one.letters) >= DISTINCT_TITLE and _venues_agree(one, other)
        if not is_clear or _places_differ(one, other):
            return False
    if not one.year or (one.letters, one.year) != (other.letters, other.year):
        return False
    if one.surname != other.surname:  # one of the names may be the wrong way round
        is_same = one.surname in other.first_author and other.surname in one.first_author
    else:
        is_signed = one.surname or len(one.letters) >= DISTINCT_TITLE
        is_same = bool(is_signed) and not _differ(one.initial, other.initial)
    return is_same and not contradict(one, other)


def are_likely_copies(one: Work, other: Work) -> bool:
    """Whether a person should look. Two DOIs, or two numbers of one database, do not part them."""
    if not _titles_agree(one, other):
        return False
    is_signed = one.surname in other.names or other.surname in one.names
    abstracts, is_placed = _abstracts_agree(one, other), _have_one_place(one, other)
    if one.surname and other.surname and not is_signed:  # a name may be misspelt
        return bool(is_placed and abstracts and one.year == other.year)
    gap = abs(one.year - other.year) if one.year and other.year else 0
    if is_preprint(one) != is_preprint(other):
        is_clear = abstracts or len(one.letters) >= SHORTEST_MAIN_TITLE
        return bool(is_signed and is_clear and gap <= YEARS_TO_PRINT and abstracts is not False)
    if gap > 1 or _places_differ(one, other):
        return False
    shortest = DISTINCT_TITLE if gap or not is_signed else SHORTEST_MAIN_TITLE
    venues = _venues_agree(one, other)
    is_clear = len(one.letters) >= shortest if abstracts is None else abstracts
    return (is_clear and venues is not False) or (is_placed and bool(is_signed or venues))


def are_versions(one: Work, other: Work) -> bool:
    """Whether papers with one title are a preprint and its article, or two copies of a preprint."""
    if not (is_preprint(one) or is_preprint(other)):
        return False
    if one.surname and other.surname:
        return one.surname in other.names or other.surname in one.names
    return len(one.letters) >= DISTINCT_TITLE


def is_preprint(work: Work) -> bool:
    if work.record.get("type") == "preprint" or is_preprint_server(work.venue):
        return True
    return bool(work.ids and (arxiv_id(work.ids[0]) or _PREPRINT_DOI.match(work.ids[0])))


def is_preprint_server(venue: Iterable[str]) -> bool:
    return not _PREPRINT_SERVERS.isdisjoint(venue)


def contradict(one: Work, other: Work) -> bool:
    """Whether records with one title, first author and year are two works all the same."""
    if ids_conflict(one.issued, other.issued) or _differ(one.volume, other.volume):
        return True
    if (abstracts := _abstracts_agree(one, other)) is not None:
        return not abstracts
    if one.page and other.page:
        return one.page != other.page
    return _venues_agree(one, other) is False


def only_share_an_id(one: Work, other: Work, is_chapter: bool) -> bool:
    """One difference may be a correction or a translation. Two make another work."""
    authors = one.surname and other.surname and one.names.isdisjoint([other.surname])
    authors = authors and one.surname not in other.names
    numbers = ids_conflict(
        *({i: s for i, s in w.issued.items() if i != "doi"} for w in (one, other))
    )
    places = numbers or _differ(one.page, other.page)
    titles = titles_differ(one.letters, other.letters)
    return bool(authors) + places + titles + (titles and is_chapter) >= 2


def _have_one_place(one: Work, other: Work) -> bool:
    """Proceedings have a volume in one database and none in another."""
    return bool(one.page and other.page) and not _places_differ(one, other)


def _places_differ(one: Work, other: Work) -> bool:
    return any(map(_differ, *((work.volume, work.issue, work.page) for work in (one, other))))


def _share_a_first_author(one: Work, other: Work) -> bool:
    """A database may keep only one part of a double surname."""
    return one.surname in other.first_author or other.surname in one.first_author


def _titles_agree(one: Work, other: Work) -> bool:
    """But for a subtitle, a translation in brackets, or the spelling of a word."""
    short, long = sorted((one, other), key=lambda work: len(work.letters))
    if telling(short.words) == telling(long.words) or short.letters == long.letters:
        return bool(short.letters)
    is_main = len(short.letters) >= SHORTEST_MAIN_TITLE and short.letters in long.openings
    return is_main or is_misspelling(short.words, short.letters, long)


def _venues_agree(one: Work, other: Work) -> bool | None:
    venues = [w.venue for w in (one, other) if w.venue and not is_preprint_server(w.venue)]
    return abbreviates(*venues) or abbreviates(*venues[::-1]) if len(venues) == 2 else None


def _differ(ours: str, theirs: str) -> bool:
    return bool(ours and theirs and ours != theirs)


def titles_differ(ours: str, theirs: str) -> bool:
    if ours.startswith(theirs) or theirs.startswith(ours):
        return False
    return SequenceMatcher(None, ours[:200], theirs[:200], autojunk=False).ratio() < 0.9


def _abstracts_agree(one: Work, other: Work) -> bool | None:
    """Either may be cut short, or end in a publisher's notice."""
    texts = (work.record.get("abstract", "")[:_ABSTRACT_COMPARED] for work in (one, other))
    ours, theirs = ({word for word in words_of(text) if len(word) > 3} for text in texts)
    if not (ours and theirs):
        return None
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))
