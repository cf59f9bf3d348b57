"""CSL-JSON, as Zotero, Pandoc and citation processors keep references."""

from collections.abc import Iterator
from itertools import takewhile

from p2v_stream.events.public_ids import arxiv_id_within, doi_in, linked_id
from p2v_stream.formats.dates import loose_date, year_in
from p2v_stream.formats.fields import (
    author,
    identified,
    is_ours,
    keywords_in,
    labels_of,
    pages_of,
    pubmed_ids,
    titled,
)
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.plain_text import without_markup
from p2v_stream.formats.raw_event import Fields

_NAME_PARTS = ("given", "dropping-particle", "non-dropping-particle", "family", "suffix", "literal")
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
        list(filter(None, map(_author, item.get("author") or []))),
        kind=text("type"),
        title=titled(text("title"), text("subtitle")),
        abstract=text("abstract"),
        published=_date(issued),
        written_date=issued,
        venue=text("container-title") or text("event-title") or text("event"),
        volume=text("volume"),
        pages=pages_of(text("page") or text("page-first")),
        keywords=(labels_of(item.get("keyword")) or keywords_in(text("keyword")))
        + labels_of(item.get("categories")),
    )


def _author(person: object) -> Fields:
    if not isinstance(person, dict):
        return author(str(person or ""))
    parts = [str(person[part]) for part in _NAME_PARTS if person.get(part)]
    return author("".join(p if p[-1] in "'’-" else f"{p} " for p in parts))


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
