"""Whether two records are of one work."""

from difflib import SequenceMatcher

from p2v_stream.events.matching.words import abbreviates, words_of
from p2v_stream.events.matching.work import DISTINCT_TITLE, Work, ids_conflict

_PREPRINT_SERVERS = frozenset({"arxiv", "corr", "preprint", "biorxiv", "medrxiv", "ssrn"})
_ABSTRACT_COMPARED = 5000  # characters


def are_copies(one: Work, other: Work) -> bool:
    """Title, first author and year agree, and nothing contradicts."""
    if not one.year or (one.letters, one.year) != (other.letters, other.year):
        return False
    if one.surname != other.surname:  # one of the names may be the wrong way round
        is_same = one.surname in other.first_author and other.surname in one.first_author
    else:
        is_signed = one.surname or len(one.letters) >= DISTINCT_TITLE
        is_same = bool(is_signed) and not _differ(one.initial, other.initial)
    return is_same and not contradict(one, other)


def contradict(one: Work, other: Work) -> bool:
    """Whether records with one title, first author and year are two works all the same."""
    if ids_conflict(one.issued, other.issued) or _differ(one.volume, other.volume):
        return True
    if (abstracts := _abstracts_agree(one, other)) is not None:
        return not abstracts
    if one.page and other.page:
        return one.page != other.page
    venues = [w.venue for w in (one, other) if w.venue and _PREPRINT_SERVERS.isdisjoint(w.venue)]
    return len(venues) == 2 and not (abbreviates(*venues) or abbreviates(*venues[::-1]))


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
