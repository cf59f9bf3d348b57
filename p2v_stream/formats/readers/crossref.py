"""Crossref works: replies of its API, and its public data files."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.names import fold_name
from p2v_stream.events.public_ids import doi_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.paper import (
    group,
    identified,
    is_titled_retracted,
    isbns_in,
    labels_of,
    pages_of,
    parted,
    titled,
)
from p2v_stream.formats.fields.plain_text import without_markup
from p2v_stream.formats.fields.references import written_out
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields, lenient

_DATES = ("issued", "published", "published-online", "published-print", "posted", "approved")
_VERSIONS = ("is-preprint-of", "has-preprint")
_RETRACTIONS = ("retraction", "withdrawal", "removal")
_NOTICES = {*_RETRACTIONS, "partial_retraction", "correction", "corrigendum", "erratum"}
_NOTICES |= {"expression_of_concern"}
_HEADING = re.compile(r"^\s*<jats:title>\s*(?:abstract|summary)\W*</jats:title>", re.IGNORECASE)


def _recognises(record: Fields) -> bool:
    """CSL-JSON has the same keys, but one title, and no list of references."""
    is_csl = isinstance(record.get("title"), str) and "type" in record and "reference" not in record
    return "id" not in record and "citing" not in record and not is_csl


def _convert(record: Fields) -> Iterable[Fields]:
    is_reply = record.get("message-type") == "work"
    return lenient(_work)(record["message"]) if is_reply else _work(record)


def _work(work: Fields) -> Iterator[Fields]:
    if not (doi := doi_in(work.get("DOI"))):
        raise InvalidEvent("a Crossref work needs a DOI")
    cited = work.get("reference") or []
    containers = work.get("container-title") or []
    is_in_series = (
        work.get("type") == "book-chapter" and isinstance(containers, list) and len(containers) == 2
    )
    schools = labels_of(work.get("institution"), "name") * (work.get("type") == "dissertation")
    yield identified(
        [doi],
        list(filter(None, map(_author, _without_repeats(work.get("author") or [])))),
        kind=work.get("type") or "",
        **_status(work, doi),
        title=titled(
            _first(work.get("title") or work.get("original-title")), _first(work.get("subtitle"))
        ),
        abstract=without_markup(_HEADING.sub("", work.get("abstract") or "")),
        published=next(filter(None, (_date(work.get(name)) for name in _DATES)), None),
        venue=_first(containers[::-1] if is_in_series else containers),
        series=is_in_series and _first(containers),
        volume=work.get("volume"),
        pages=pages_of(work.get("page") or work.get("article-number")),
        issue=work.get("issue"),
        editors=list(filter(None, map(_author, work.get("editor") or []))),
        edition=work.get("edition-number") not in ("0", 0) and work.get("edition-number"),
        genre=_first(work.get("degree")),
        publisher=_first([*schools, work.get("publisher") or ""]),
        publisher_place=work.get("publisher-location"),
        isbn=isbns_in("; ".join(labels_of(work.get("ISBN")))),
        url=((work.get("resource") or {}).get("primary") or {}).get("URL"),
        language=work.get("language"),
        keywords=labels_of(work.get("subject")),
        references=[doi_in(one.get("DOI")) for one in cited],
        reference_texts=[_written(one) for one in cited if not doi_in(one.get("DOI"))],
    )


def _status(work: Fields, doi: str) -> Fields:
    """A retracted paper is `updated-by` its notice, or is itself changed into one."""
    updates = [(doi_in(one.get("DOI")), one.get("type")) for one in work.get("update-to") or []]
    own = {one.get("type") for one in work.get("updated-by") or []}
    own.update(kind for id, kind in updates if id == doi)
    relations = work.get("relation") or {}
    versions = [one for name in _VERSIONS for one in relations.get(name) or []]
    status: Fields = {"other_versions": [*filter(None, (_related_id(one) for one in versions))]}
    if not own.isdisjoint(_RETRACTIONS) or is_titled_retracted(_first(work.get("title"))):
        return status | {"retracted": "reinstatement" not in own}
    if others := [(id, kind) for id, kind in updates if id and id != doi and kind in _NOTICES]:
        status |= {"type": "erratum", "retracts": [id for id, k in others if k in _RETRACTIONS]}
    return status


def _related_id(related: Fields) -> str | None:
    return doi_in(related.get("id")) or arxiv_id(related.get("id"))


def _first(texts: list[str] | str | None) -> str:
    return next(
        filter(None, map(without_markup, texts if isinstance(texts, list) else [texts])), ""
    )


def _written(cited: Fields) -> str:
    title = cited.get("article-title") or cited.get("volume-title")
    if cited.get("unstructured") and not (title and cited.get("year")):
        return without_markup(cited["unstructured"])
    return without_markup(
        written_out(
            authors=cited.get("author"),
            title=title,
            venue=cited.get("journal-title") or cited.get("series-title"),
            volume=cited.get("volume"),
            page=cited.get("first-page"),
            year=cited.get("year"),
        )
    )


def _without_repeats(people: list[Fields]) -> list[Fields]:
    """Namesakes stay where their ORCIDs or affiliations tell them apart."""
    distinct: dict[str, Fields] = {}
    for person in people:
        known = _author(person)
        marks = [fold_name(known.get("name", "")), known.get("id"), person.get("affiliation") or []]
        distinct.setdefault(str(marks), person)
    return list(distinct.values())


def _author(person: Fields) -> Fields:
    name = parted(*map(person.get, ("family", "given", "suffix"))) or group(person.get("name"))
    return name | ({"id": id} if (id := (person.get("ORCID") or "").rpartition("/")[2]) else {})


def _date(date: Fields | None) -> str:
    parts = ((date or {}).get("date-parts") or [[]])[0]
    return "-".join(str(int(part)) for part in takewhile(bool, parts))


FORMAT = JsonFormat(
    "crossref",
    frozenset({"DOI", "message-type"}),
    _recognises,
    _convert,
    pages=("message.items", "items"),
)
