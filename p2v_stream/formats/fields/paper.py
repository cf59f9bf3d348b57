"""A paper's event, from the fields that a format gives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from p2v_stream.events.csl import BEYOND_CSL, full_name, work_type
from p2v_stream.events.made_ids import made_id, variant_of
from p2v_stream.events.public_ids import PMID, arxiv_id_within, issuer_of
from p2v_stream.events.schema import ET_AL, InvalidEvent
from p2v_stream.formats.fields.plain_text import one_line
from p2v_stream.formats.raw_event import Fields, with_dropped

_OURS = frozenset(
    {"published", "aliases", "deleted", "merged_into", "citing", "cited", "reference_texts"}
    | {"references_complete", "unmerge"}
)
_LISTS = frozenset({"references", "aliases", "keywords", "reference_texts"})
_BETWEEN_KEYWORDS = re.compile(r"[;|\n\uff1b]")
_ISBN = re.compile(r"(?<![\d-])(?:97[89][- ]?)?(?:\d[- ]?){9}[\dXx](?![\d-])")
# As publishers and Web of Science change its title.
_RETRACTED = re.compile(
    r"\W*(?:RETRACTED\b(?! [A-Z]{2})|WITHDRAWN:|(?i:retracted(?: article| chapter)?\s*[:\]]))"
    r"|.*\((?i:retracted article)\. See "
)
_UNSIGNED = ("[Anonymous]", "[No author name available]")
_DASH = re.compile(r"\s*[-\u2010–—]+\s*")


def is_ours(record: Fields) -> bool:
    """Whether it has a key that only events have."""
    return not _OURS.isdisjoint(record)


def paper(id: object, written_date: str = "", **fields: Any) -> Fields:
    """An event without the empty fields, which would erase what another source gave.

    `written_date` is the text from which `published` was read, to report if that failed.
    """
    for name in fields.keys() & _LISTS:
        if isinstance(fields[name], list):
            fields[name] = [one for one in fields[name] if one not in (None, "")]
    event = {"id": id} | {name: value for name, value in fields.items() if value}
    if is_titled_retracted(str(event.get("title"))):
        event["retracted"] = True
    elif fields.get("retracted") is False:
        event["retracted"] = False
    if "published" not in event and (text := written_date.strip()).strip("0-/. "):
        return with_dropped(event, {"published": f"{text[:40]!r} is not a date"})
    return event


def dropped(id: str) -> Fields:
    """A source has deleted its record. Others may still hold the paper."""
    return {"id": id, "deleted": True, "source_record": id}


def author(name: str | None, id: object = None) -> Fields:
    return {key: value for key, value in (("name", one_line(name)), ("id", id)) if value}


def parted(family: str | None, given: str | None, suffix: str | None = None) -> Fields:
    """A name in the source's own parts. One part alone says nothing of where the name splits."""
    parts = {"family": one_line(family), "given": one_line(given), "suffix": one_line(suffix)}
    if not (parts["family"] and parts["given"]):
        whole = full_name(parts)
        return author(whole) | ({"family": whole} if " " in whole else {})
    return {"name": full_name(parts)} | {part: text for part, text in parts.items() if text}


def group(name: str | None) -> Fields:
    return dict.fromkeys(("name", "literal"), name) if (name := one_line(name)) else {}


def type_of(kind: str | None, *finer: str | None) -> str | None:
    """Databases call most things an article, and say in another field what they are.

    >>> type_of("JOUR", "Erratum"), type_of("inproceedings", "Article"), type_of("?", "Review")
    ('erratum', 'paper-conference', 'article-journal')
    """
    main, *others = (work_type(words or "") for words in (kind, *finer))
    telling = (one for one in others if one not in ("article-journal", "document"))
    return next(filter(None, [*telling, main, *others]), None)


def is_titled_retracted(title: str) -> bool:
    return bool(_RETRACTED.match(title))


def says_retracted(*kinds: str | None) -> bool | None:
    """A type of work, or a note, that does not say so is no denial."""
    words = (word.strip(" .").lower() for kind in kinds for word in (kind or "").split(";"))
    return any(word in ("retracted", "retracted publication") for word in words) or None


def pubmed_status(kinds: list[str], related: Iterable[tuple[str, str]] = ()) -> Fields:
    """From its publication types, and the PMIDs of other records by their relation to it."""
    type = next((type for type in map(type_of, kinds) if type in BEYOND_CSL), "article-journal")
    ids = defaultdict[str, list[str]](list)
    for relation, pmid in related:
        ids[relation] += pubmed_ids(pmid)[1:]
    return {
        "type": type,
        "retracted": "RetractionIn" in ids or says_retracted(*kinds),
        "retracts": ids["RetractionOf"],
        "other_versions": ids["UpdateIn"] if type == "preprint" else [],
    }


def isbns_in(text: str | None) -> str:
    """
    >>> isbns_in("1932-6203 (ISSN); 978-0-00-000000-2 (ISBN); 364212164X")
    '978-0-00-000000-2; 364212164X'
    """
    return "; ".join(dict.fromkeys(_ISBN.findall(text or "")))[:500]


def titled(title: str, subtitle: str) -> str:
    """
    >>> titled("Walls:", "moss"), titled("Walls?", "Moss"), titled("Walls: Moss", "moss")
    ('Walls: moss', 'Walls? Moss', 'Walls: Moss')
    """
    if not title or not subtitle or title.casefold().endswith(subtitle.casefold()):
        return title or subtitle
    return f"{title}{'' if title[-1] in ':?!.–—' else ':'} {subtitle.lstrip(': ')}"


def keywords_in(text: str) -> list[str]:
    """Commas part them only where nothing else does.

    >>> keywords_in("Lupus, Systemic; Mice"), keywords_in("moss, walls")
    (['Lupus, Systemic', 'Mice'], ['moss', 'walls'])
    """
    parts = _BETWEEN_KEYWORDS.split(text)
    return list(filter(None, map(one_line, parts if len(parts) > 1 else text.split(","))))


def labels_of(items: object, *keys: str) -> list[str]:
    """Keywords from a JSON list of strings, or of objects that hold one under one of `keys`."""
    listed = items if isinstance(items, list) else []
    found = (next(filter(None, map(i.get, keys)), None) if type(i) is dict else i for i in listed)
    return [one_line(label) for label in found if isinstance(label, str)]


def pages_of(first: object, last: object = None) -> str:
    """
    >>> pages_of("12--19"), pages_of(12, 19), pages_of("12", "12"), pages_of(None, "e19")
    ('12-19', '12-19', '12', 'e19')
    """
    start, end = (_DASH.sub("-", one_line(str(page or ""))) for page in (first, last))
    is_range = start and end not in ("", start) and "-" not in start
    return f"{start}-{end}" if is_range else start or end


def pubmed_ids(number: str) -> list[str]:
    """The bare number is what people type, and the other form is what references reach."""
    return [number, PMID + number] if number.isdecimal() and int(number[:9]) else []


def embase_ids(number: str) -> list[str]:
    id = f"embase:{number}"
    return [id] if issuer_of(id) else []


def eric_ids(number: str) -> list[str]:
    return [number] if issuer_of(number) == "eric" else []


def identified(
    ids: Iterable[object],
    names: Sequence[Any],
    *,
    further_ids: Iterable[str | None] = (),
    aliases: Sequence[str] = (),
    is_own_id: bool = False,
    kind: str = "",
    **fields: Any,
) -> Fields:
    """A paper under the first of its ids or, with none, under one made from what it is.

    `further_ids` come after `ids`, and were found among other text. `is_own_id` says that the first
    id is the user's own, so that it names this paper whatever the library holds under it.
    `kind` is the type of work, in the format's own words.
    """
    first_read = [str(id) for id in (*ids, *aliases) if id not in (None, "")]
    further = [*further_ids, arxiv_id_within(fields.get("venue"))]
    known = list(dict.fromkeys([*first_read, *filter(None, further)]))
    listed = [author(name) if isinstance(name, str) else name for name in names]
    listed = [one for one in listed if one and one.get("name") not in _UNSIGNED]
    authors = [one for one in listed if one.get("name") not in ET_AL]
    fields["authors_truncated"] = fields.get("authors_truncated") or len(authors) < len(listed)
    fields["type"] = fields.get("type") or type_of(kind)
    fields["retracted"] = says_retracted(kind) or fields.get("retracted")
    text = fields.get("title") or fields.get("abstract")
    made = made_id(text or "", _signed(authors), fields.get("published") or "")
    if not (id := known[0] if known else made):
        raise InvalidEvent("it has no id, no DOI and no title")
    if PMID + id in known:  # it goes by its bare PMID
        fields["source_record"] = PMID + id
    return paper(
        id,
        authors=authors,
        aliases=known[1:],
        fallback_id=made and (id if is_own_id else _fallback_id(known, aliases, made, fields)),
        **fields,
    )


def _signed(authors: list[Fields]) -> str:
    """The first author, given names first in any script, as made ids have always had it."""
    first = authors[0] if authors else {}
    parts = filter(None, map(first.get, ("given", "family", "suffix")))
    return " ".join(parts) or first.get("name") or ""


def _fallback_id(known: list[str], aliases: Sequence[str], made: str, fields: Fields) -> str:
    """Chapters may share a DOI, and notices a made id, but a database numbers each by itself."""
    if not known:
        details = (str(fields.get(name) or "") for name in ("venue", "volume", "pages", "abstract"))
        return variant_of(made, "\n".join(details))
    numbers = (id for id in known if issuer_of(id) not in (None, "doi") and id not in aliases)
    return next(numbers, made)
