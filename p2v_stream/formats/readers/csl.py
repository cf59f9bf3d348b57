"""CSL-JSON, as Zotero, Pandoc and citation processors keep references."""

import re
from collections.abc import Iterator
from itertools import takewhile

from p2v_stream.events.csl import BEYOND_CSL
from p2v_stream.events.public_ids import arxiv_id_within, doi_in, linked_id
from p2v_stream.formats.fields.dates import loose_date, year_in
from p2v_stream.formats.fields.paper import (
    author,
    group,
    identified,
    is_ours,
    isbns_in,
    keywords_in,
    labels_of,
    pages_of,
    parted,
    pubmed_ids,
    says_retracted,
    titled,
    type_of,
)
from p2v_stream.formats.fields.plain_text import one_line, without_markup
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields

_NO_KEY = re.compile(r"ITEM-\d+$|\d+(?:/\w+)?$|https?:")  # as programs number their items
_MARKS = frozenset({"issued", "author", "container-title", "DOI"})


def _recognises(item: Fields) -> bool:
    """An event may hold such keys among its unknown ones, but not in these shapes."""
    if is_ours(item) or not {"authors", "references", "venue"}.isdisjoint(item):
        return False
    people = item.get("author")
    return (
        isinstance(item.get("issued"), dict)
        or (isinstance(people, list) and any(map(_author, people)) and "type" in item)
        or ("type" in item and ("container-title" in item or "DOI" in item))
    )


def _convert(item: Fields) -> Iterator[Fields]:
    """An item's own id is often "ITEM-1" or a citation key, so it comes last."""

    def text(name: str) -> str:
        value = item.get(name)
        one = next(filter(None, value), "") if isinstance(value, list) else value
        return without_markup(str(one or ""))

    preprint = arxiv_id_within(" ".join(map(text, ("number", "container-title"))))
    ids = [doi_in(text("DOI")), linked_id(text("URL")), preprint, *pubmed_ids(text("PMID"))]
    issued = _written(item.get("issued"))
    yield identified(
        [*ids, item.get("id")],
        _people(item.get("author")),
        type=_type(text("type"), text("genre"), is_in_volume=bool(text("volume"))),
        title=titled(text("title"), text("subtitle")),
        retracted=says_retracted(text("status")),
        abstract=text("abstract"),
        published=_date(issued),
        written_date=issued,
        venue=text("container-title") or text("event-title") or text("event"),
        volume=text("volume"),
        pages=pages_of(text("page") or text("page-first")),
        issue=text("issue"),
        number=text("number"),
        genre="" if type_of(text("genre")) in BEYOND_CSL else text("genre"),
        editors=_people(item.get("editor")),
        series=text("collection-title"),
        edition=text("edition"),
        publisher=text("publisher"),
        publisher_place=text("publisher-place"),
        isbn=isbns_in(text("ISBN")),
        url=one_line(item.get("URL")),
        language=text("language"),
        citation_key=text("citation-key") or (not _NO_KEY.match(text("id")) and text("id")),
        keywords=(labels_of(item.get("keyword")) or keywords_in(text("keyword")))
        + labels_of(item.get("categories")),
    )


def _type(type: str, genre: str, is_in_volume: bool) -> str | None:
    """CSL's plain "article" is one that no journal has published."""
    if (finer := type_of(genre)) in BEYOND_CSL:
        return finer
    return "preprint" if type == "article" and not is_in_volume else type_of(type)


def _people(listed: list[object] | None) -> list[Fields]:
    return list(filter(None, map(_author, listed or [])))


def _author(person: object) -> Fields:
    if not isinstance(person, dict):
        return author(str(person or ""))

    def joined(*parts: str) -> str:
        texts = (str(person[part]) for part in parts if person.get(part))
        return "".join(text if text[-1] in "'’-" else f"{text} " for text in texts)

    family = joined("dropping-particle", "non-dropping-particle", "family")
    return parted(family, joined("given"), joined("suffix")) or group(joined("literal"))


def _written(date: object) -> str:
    if isinstance(date, dict):
        given = takewhile(bool, (date.get("date-parts") or [[]])[0])
        parts = [str(part).removesuffix(".0") for part in given]
        date = "-".join(parts) or date.get("raw") or date.get("literal")
    return str(date or "")


def _date(text: str) -> str | None:
    """Months past 12 are seasons."""
    start = text.partition("/")[0] if "-" in text else text  # of a range
    return loose_date(start, year_in(text))


FORMAT = JsonFormat("csl-json", _MARKS, _recognises, _convert)
