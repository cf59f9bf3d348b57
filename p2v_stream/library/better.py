"""Which of two values of a field a paper keeps. The later wins, unless it only says less."""

import re
from collections.abc import Callable
from typing import Any

from p2v_stream.events.filler import without_filler
from p2v_stream.events.matching.copies import is_preprint_server
from p2v_stream.events.metadata import updated
from p2v_stream.events.names import Name
from p2v_stream.events.plain_names import plain_name
from p2v_stream.events.stemming import STOP_WORDS
from p2v_stream.events.text import without_accents, without_markup
from p2v_stream.library.citation_keys import is_personal

Fields = dict[str, Any]

LONGEST_COMPARED = 10_000  # characters
SHORTEST_CUT = 100  # characters. No database cuts an abstract shorter without saying so

_WORD = re.compile(r"[^\W_]+")
_PLAIN = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae"})
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_ELLIPSIS = r"(?:…|\.\.\.|\. \. \.)"
_SNIPPET = re.compile(rf"^\W{{0,2}}{_ELLIPSIS}|{_ELLIPSIS}\W{{0,3}}$|\(ABSTRACT TRUNCATED")
_INNER_CAPITAL = re.compile(r"\B[A-Z]")
_GLOSS = re.compile(r" [(:=]")  # starts what a catalogue adds to a journal's name
_NO_VALUE = re.compile(
    r"\W*(?:n/?a|nan|null|none|unknown|untitled|anonymous|not available|no [a-z ]+ available)?\W*",
    re.IGNORECASE,
)
_OF_A_DATABASE = re.compile(
    r"doi\.org|scopus\.com|webof(?:science|knowledge)|ebscohost|proquest|embase\.com|ovid\.com"
    r"|dimensions\.ai|lens\.org|scholar\.google|semanticscholar|pubmed"
)


def improved(held: Fields, given: Fields) -> Fields:
    """The held fields with those of a later record, but for any that are worse.

    A record of one field is a correction, and may give it in a poorer form, as with fewer accents.

    >>> improved({"venue": "Wall Ecology", "volume": "3"}, {"venue": "WALL ECOL", "volume": "4"})
    {'venue': 'Wall Ecology', 'volume': '4'}
    """
    return _combined(held, given, is_correction=len(given) == 1)


def joined(kept: Fields, merged: Fields) -> Fields:
    """The survivor's fields win, but for any that are worse."""
    record = _combined(merged, kept, is_correction=False)
    if is_personal(key := kept.get("citation_key", "")):
        record["citation_key"] = key
    return record | ({"retracted": True} if merged.get("retracted") else {})


def _combined(held: Fields, given: Fields, is_correction: bool) -> Fields:
    record = held | given
    if "metadata" in record:
        record["metadata"] = updated(held.get("metadata", {}), given.get("metadata", {}))
        if not record["metadata"]:
            del record["metadata"]
    for field in held.keys() & given.keys() & _IS_WORSE.keys():
        old, new = held[field], given[field]
        if old and new and old != new and (field == "abstract" or not is_correction):
            is_worse = _IS_WORSE[field](new[:LONGEST_COMPARED], old[:LONGEST_COMPARED])
            record[field] = old if is_worse else new
    for field in ("authors", "editors"):
        if held.get(field) and given.get(field, held[field]) != held[field] and not is_correction:
            record[field] = _people(held[field], given[field])
    if not is_correction and any(given[f] != held.get(f) for f in given.keys() - {"type"}):
        record |= {field: held[field] for field in _of_a_better_outlet(held, record) & held.keys()}
    if "authors" in given:
        if is_kept := _is_less_complete(given, held):
            record["authors"] = held["authors"]
        if "authors_truncated" not in (held if is_kept else given):
            record.pop("authors_truncated", None)
    return record


def _of_a_better_outlet(held: Fields, record: Fields) -> set[str]:
    """The fields to keep where a preprint's record, or a bare "article", follows a finer one."""
    if held.get("venue") and _is_of_a_preprint(record) and not _is_of_a_preprint(held):
        return {"type", "venue", "published", "publisher", "volume", "pages"}
    is_finer = held.get("type") in ("chapter", "paper-conference", "review-book")
    is_bare = record.get("type") == "article-journal" and record.get("venue") == held.get("venue")
    return {"type"} if is_finer and is_bare else set()


def _is_of_a_preprint(record: Fields) -> bool:
    return record.get("type") == "preprint" or is_preprint_server(_words(record.get("venue", "")))


def _is_less_complete(given: Fields, held: Fields) -> bool:
    n_given, n_held = len(given["authors"]), len(held.get("authors", ()))
    if n_given == 1 and n_held and _NO_VALUE.fullmatch(given["authors"][0].get("name", "?")[:100]):
        return "name" in given["authors"][0]
    if "authors_truncated" in held:
        return 0 < n_given < n_held
    return "authors_truncated" in given and n_given <= n_held


def _people(held: list[Fields], given: list[Fields]) -> list[Fields]:
    """The given list, with each person as the better of the two lists has them."""
    by_block: dict[tuple[str, str], list[Fields]] = {}
    for one in held:
        by_block.setdefault(_name(one).block, []).append(one)
    people = []
    for at, new in enumerate(given):
        others = by_block.get(_name(new).block, [])
        in_place = held[at : at + 1] if len(held) == len(given) or len(others) != 1 else []
        candidates = [*in_place, *others[: len(others) == 1]]
        old = next((one for one in candidates if _is_one_person(new, one)), None)
        people.append(_person(old, new) if old else new)
    return people


def _name(one: Fields) -> Name:
    return Name.of(plain_name(one.get("name", "")[:200]))


def _is_one_person(new: Fields, old: Fields) -> bool:
    if "name" not in new or "name" not in old:
        return False
    return _is_same_text(new["name"], old["name"]) or _name(new).fits(_name(old))


def _person(old: Fields, new: Fields) -> Fields:
    written, former = new["name"], old["name"]
    if not _is_same_text(written, former):
        gain = _name(new).detail - _name(old).detail
        is_worse = gain < 0 or (not gain and _is_plainer(written, former))
    elif _is_plainer(written, former) or _is_plainer(former, written):
        is_worse = _is_plainer(written, former)
    else:  # a split that the source gave, or a name with its dots and apostrophes
        is_worse = _form(new) < _form(old)
    name = {part: text for part, text in (old if is_worse else new).items() if part != "id"}
    return name | ({"id": id} if (id := new.get("id") or old.get("id")) else {})


def _form(one: Fields) -> tuple[bool, bool]:
    return "family" in one or "literal" in one, bool(re.search("[.'\u2019]", one["name"]))


def _words(text: str) -> list[str]:
    return _WORD.findall(without_accents(text.replace("&", " and ")).translate(_PLAIN))


def _is_same_text(new: str, old: str) -> bool:
    """But for case, punctuation and accents, which may be spelt out or lost with their letters."""
    for one, other in ((new, old), (old, new)):
        forms = (one, one.lower().translate(_SPELT_OUT), one.encode("ascii", "ignore").decode())
        letters = "".join(_words(other))
        if letters and any(letters == "".join(_words(form)) for form in forms):
            return True
    return False


def _is_plainer(new: str, old: str) -> bool:
    """All in one case where the other is not, or with fewer accents."""
    has_one_case = [text.isupper() or text.islower() for text in (new, old)]
    accents = [sum(c.isalpha() and not c.isascii() for c in text) for text in (new, old)]
    return has_one_case[0] if len({*has_one_case}) > 1 else accents[0] < accents[1]


def _is_poorer_text(new: str, old: str) -> bool:
    if _NO_VALUE.fullmatch(new[:100]):
        return not _NO_VALUE.fullmatch(old[:100])
    return _is_same_text(new, old) and _is_plainer(new, old)


def _is_worse_title(new: str, old: str) -> bool:
    """Also one that was cut short, or has lost its subtitle."""
    if _SNIPPET.search(new) and "".join(_words(new)) in "".join(_words(old)):
        return True
    if new.lower() == old.lower() and not (new.isupper() or old.isupper()):
        n_new, n_old = (len(_INNER_CAPITAL.findall(text)) for text in (new, old))
        if n_new < n_old:  # as when a program writes "Dna"
            return True
    if new == f"{old}." or _is_variant_in_capitals(new, old):
        return True
    main, _, subtitle = old.partition(": ")
    return _is_poorer_text(new, old) or bool(subtitle and _is_same_text(new, main))


def _is_worse_name(new: str, old: str) -> bool:
    """Of a journal, a publisher or a place. Also its abbreviation, or a variant in capitals."""
    ours, theirs = _telling(new), _telling(old)
    is_abbreviated = any(_abbreviates(ours, _telling(full)) for full in (old, _GLOSS.split(old)[0]))
    is_cut = bool(_SNIPPET.search(new)) and {*ours[:-1]} <= {*theirs}
    if ours == theirs and not (_is_plainer(new, old) or _is_plainer(old, new)):
        return sum(map(str.isupper, new)) < sum(map(str.isupper, old))  # as PubMed writes names
    is_poorer = _is_variant_in_capitals(new, old) or _is_poorer_text(new, old)
    return is_abbreviated or is_cut or is_poorer


def _telling(text: str) -> list[str]:
    return [word for word in _words(text) if word not in STOP_WORDS or len(word) == 1]


def _abbreviates(short: list[str], full: list[str]) -> bool:
    """Word by word, as "Natl" does "National". Two letters fewer may only mend a slip."""
    is_shorter = len(short) == len(full) and len("".join(full)) - len("".join(short)) > 2
    pairs = zip(short, full, strict=False)
    return is_shorter and all(a[0] == b[0] and _is_subsequence(a, b) for a, b in pairs)


def _is_subsequence(letters: str, word: str) -> bool:
    rest = iter(word)
    return all(letter in rest for letter in letters)


def _is_variant_in_capitals(new: str, old: str) -> bool:
    if not new.isupper() or old.isupper() or not (ours := _telling(new)):
        return False
    starts = {word[:n] for word in _telling(old) for n in range(1, min(len(word), 40) + 1)}
    return 2 * sum(word in starts for word in ours) >= len(ours)


def _is_worse_abstract(new: str, old: str) -> bool:
    new_text, old_text = (without_filler(without_markup(text)) for text in (new, old))
    if not (new_text and old_text):
        return bool(old_text)
    ours, theirs = ("".join(_words(text)) for text in (new_text, old_text))
    if ours == theirs or theirs in ours:
        return ours == theirs and _is_plainer(new_text, old_text)
    if _SNIPPET.search(new):
        return len(new) < len(old) or not _SNIPPET.search(old)
    is_cut = (
        len(new) >= SHORTEST_CUT and new.rstrip()[-1] not in ".!?。" and theirs.startswith(ours)
    )
    return is_cut or ("…" in new and len(new) < len(old) and "…" not in old)


def _is_worse_pages(new: str, old: str) -> bool:
    """Only the first of them, or PubMed's 112-9 for 112-119."""
    (first, _, last), (old_first, _, old_last) = new.partition("-"), old.partition("-")
    return _is_poorer_text(new, old) or (first == old_first and old_last.endswith(last))


def _is_worse_keywords(new: list[str], old: list[str]) -> bool:
    ours, theirs = ("; ".join(sorted(words, key=str.casefold)) for words in (new, old))
    return ours.isupper() and _is_poorer_text(ours, theirs)


def _is_worse_type(new: str, old: str) -> bool:
    """Many sources call a notice an article."""
    return new == "document" or (new == "article-journal" and old in ("erratum", "front-matter"))


_IS_WORSE: dict[str, Callable[[Any, Any], bool]] = {
    "title": _is_worse_title,
    "abstract": _is_worse_abstract,
    "keywords": _is_worse_keywords,
    "published": lambda new, old: old.startswith(new),
    "type": _is_worse_type,
    "pages": _is_worse_pages,
    "url": lambda new, old: bool(_OF_A_DATABASE.search(new)),
    "citation_key": lambda new, old: is_personal(old) or not is_personal(new),
    **dict.fromkeys(("venue", "series", "publisher", "publisher_place"), _is_worse_name),
    **dict.fromkeys(("volume", "issue", "edition", "number", "genre"), _is_poorer_text),
}
