"""DataCite's records of DOIs: pages of its API, and single replies."""

from collections.abc import Iterator

from p2v_stream.events.public_ids import doi_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.authors import person
from p2v_stream.formats.fields.dates import loose_date, year_in
from p2v_stream.formats.fields.paper import (
    group,
    identified,
    labels_of,
    pages_of,
    parted,
    titled,
    type_of,
)
from p2v_stream.formats.fields.plain_text import without_markup
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields, lenient


def _recognises(record: Fields) -> bool:
    inner = record.get("data", record)
    return isinstance(inner, dict) and inner.get("type") == "dois" and "attributes" in inner


def _convert(record: Fields) -> list[Fields]:
    inner = record.get("data", record)
    return list(lenient(_work)({"doi": inner.get("id")} | inner["attributes"]))


def _work(work: Fields) -> Iterator[Fields]:
    if not (doi := doi_in(work.get("doi"))):
        raise InvalidEvent("a DataCite record needs a DOI")
    types, container = work.get("types") or {}, work.get("container") or {}
    titles = [_of_type(work, "titles", "title", kind) for kind in (None, "Subtitle")]
    year = year_in(str(work.get("publicationYear")))
    related = work.get("relatedIdentifiers") or []
    cited = (one for one in related if one.get("relationType") in ("Cites", "References"))
    yield identified(
        [doi],
        list(map(_author, work.get("creators") or [])),
        type=type_of(types.get("resourceTypeGeneral")) or type_of(types.get("citeproc")),
        title=titled(*titles) or next(iter(labels_of(work.get("titles"), "title")), ""),
        abstract=_of_type(work, "descriptions", "description", "Abstract"),
        published=loose_date(_of_type(work, "dates", "date", "Issued"), year),
        venue=container.get("title"),
        volume=container.get("volume"),
        issue=container.get("issue"),
        pages=pages_of(container.get("firstPage"), container.get("lastPage")),
        publisher=next(iter(labels_of([work.get("publisher")], "name")), ""),
        url=work.get("url"),
        language=work.get("language"),
        keywords=labels_of(work.get("subjects"), "subject"),
        references=[doi_in(one.get("relatedIdentifier")) for one in cited],
    )


def _of_type(work: Fields, listed: str, key: str, kind: str | None) -> str:
    """The first of a list's texts that is of this kind."""
    texts = work.get(listed) or []
    found = (one.get(key) for one in texts if (one.get(f"{key}Type") or None) == kind)
    return without_markup(str(next(found, None) or ""))


def _author(creator: Fields) -> Fields:
    if creator.get("nameType") == "Organizational":
        return group(creator.get("name"))
    if creator.get("familyName") and creator.get("givenName"):
        return parted(creator["familyName"], creator["givenName"])
    return person(creator.get("name") or creator.get("familyName") or "")


FORMAT = JsonFormat("datacite", frozenset({"attributes", "data"}), _recognises, _convert)
