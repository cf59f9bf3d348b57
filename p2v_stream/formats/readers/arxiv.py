"""The arXiv metadata snapshot."""

from collections.abc import Iterator
from email.utils import parsedate_to_datetime

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.public_ids import doi_in
from p2v_stream.formats.fields.authors import names_in
from p2v_stream.formats.fields.paper import author, is_ours, labels_of, paper, parted
from p2v_stream.formats.fields.plain_text import one_line
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields


def _recognises(record: Fields) -> bool:
    """No event's authors are a string."""
    is_theirs = "authors" not in record and arxiv_id(str(record.get("id")))
    return bool(is_theirs or isinstance(record.get("authors"), str)) and not is_ours(record)


def _convert(record: Fields) -> Iterator[Fields]:
    names = [
        _author(surname, given, *rest[:1])  # affiliations follow the suffix
        for surname, given, *rest in record.get("authors_parsed") or []
    ]
    first = (record.get("versions") or [{}])[0]
    created = first.get("created") if isinstance(first, dict) else None
    categories = record.get("categories")
    yield paper(
        record.get("id"),
        title=one_line(record.get("title")),
        abstract=one_line(record.get("abstract")),
        authors=names or names_in(one_line(record.get("authors"))),
        published=created and parsedate_to_datetime(created).date().isoformat(),
        venue=one_line(record.get("journal-ref")),
        keywords=categories.split() if isinstance(categories, str) else labels_of(categories),
        aliases=[doi_in(record.get("doi"))],
    )


def _author(surname: str, given: str, suffix: str = "") -> Fields:
    """arXiv splits a collaboration's name as it does a person's."""
    if not given or surname.lower() == "collaboration":
        return author(f"{given} {surname} {suffix}")
    return parted(surname, given, suffix)


FORMAT = JsonFormat(
    "arxiv", frozenset({"authors_parsed", "versions", "journal-ref"}), _recognises, _convert
)
