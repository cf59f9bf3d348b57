"""Europe PMC's search results, lite or core."""

from collections.abc import Iterator
from typing import Any

from p2v_stream.events.public_ids import doi_in
from p2v_stream.formats.fields.authors import from_medline, names_in
from p2v_stream.formats.fields.paper import (
    group,
    identified,
    is_ours,
    labels_of,
    pages_of,
    parted,
    pubmed_ids,
    pubmed_status,
)
from p2v_stream.formats.fields.plain_text import without_markup
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields


def _convert(record: Fields) -> Iterator[Fields]:
    issue, year = record.get("journalInfo") or {}, str(record.get("pubYear") or "")
    pmids, online = pubmed_ids(str(record.get("pmid"))), record.get("firstPublicationDate") or ""
    kinds = _listed(record, "pubType") or (record.get("pubType") or "").split("; ")
    people = [*filter(None, map(_author, _listed(record, "author")))]
    yield identified(
        [doi_in(record.get("doi")), *(pmids or [f"{record['source']}:{record['id']}"])],
        people or names_in(record.get("authorString") or ""),
        **pubmed_status([*kinds, *["preprint"] * (record.get("source") == "PPR")]),
        source_record=pmids and pmids[1],
        title=without_markup(record.get("title")),
        abstract=without_markup(record.get("abstractText")),
        published=online if online.startswith(year) else year,
        venue=(issue.get("journal") or {}).get("title") or record.get("journalTitle"),
        volume=issue.get("volume") or record.get("journalVolume"),
        issue=issue.get("issue") or record.get("issue"),
        pages=pages_of(record.get("pageInfo")),
        language=record.get("language"),
        keywords=labels_of(_listed(record, "meshHeading"), "descriptorName")
        + labels_of(_listed(record, "keyword")),
    )


def _listed(record: Fields, name: str) -> list[Any]:
    return list((record.get(f"{name}List") or {}).get(name) or [])


def _author(person: Fields) -> Fields:
    if person.get("lastName") and person.get("firstName"):
        return parted(person["lastName"], person["firstName"])
    name = person.get("fullName")
    return from_medline(name) if name else group(person.get("collectiveName"))


FORMAT = JsonFormat(
    "europe-pmc",
    frozenset({"authorString", "pubYear", "abstractText"}),
    lambda record: "source" in record and not is_ours(record),
    _convert,
    pages=("resultList.result",),
)
