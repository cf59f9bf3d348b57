"""AMiner's citation data sets in JSON, such as DBLP v12."""

from collections.abc import Iterator

from p2v_stream.events.public_ids import doi_in
from p2v_stream.formats.fields.paper import (
    author,
    is_ours,
    isbns_in,
    labels_of,
    pages_of,
    paper,
    type_of,
)
from p2v_stream.formats.fields.plain_text import one_line, uninverted
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields


def _recognises(record: Fields) -> bool:
    has_own_keys = not {"doc_type", "fos", "indexed_abstract"}.isdisjoint(record)
    return not is_ours(record) and (isinstance(record.get("venue"), dict) or has_own_keys)


def _convert(record: Fields) -> Iterator[Fields]:
    venue, index = record.get("venue"), (record.get("indexed_abstract") or {}).get("InvertedIndex")
    yield paper(
        record.get("id", record.get("_id")),
        title=one_line(record.get("title")),
        abstract=one_line(record.get("abstract") or uninverted(index)),
        authors=list(filter(None, map(_author, record.get("authors") or []))),
        published=record.get("year"),
        venue=venue.get("raw") or venue.get("name") if isinstance(venue, dict) else venue,
        volume=record.get("volume"),
        pages=pages_of(record.get("page_start"), record.get("page_end")),
        type=type_of(record.get("doc_type")),
        issue=record.get("issue"),
        publisher=one_line(record.get("publisher")),
        isbn=isbns_in(record.get("isbn")),
        language=record.get("lang"),
        keywords=labels_of(record.get("keywords")) + labels_of(record.get("fos"), "name"),
        references=record.get("references"),
        aliases=[doi_in(record.get("doi"))],
    )


def _author(person: Fields | str) -> Fields:
    if isinstance(person, str):
        return author(person)
    return author(person.get("name"), person.get("id") or person.get("_id"))


FORMAT = JsonFormat("aminer-json", frozenset({"n_citation"}), _recognises, _convert)
