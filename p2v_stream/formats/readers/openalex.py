"""OpenAlex works: pages of its API, and lines of its snapshot."""

import re
from collections.abc import Iterator

from p2v_stream.events.ids import canonical_id
from p2v_stream.events.public_ids import doi_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.paper import (
    author,
    is_ours,
    labels_of,
    pages_of,
    paper,
    parted,
    type_of,
)
from p2v_stream.formats.fields.plain_text import uninverted, without_markup
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields

AUTHORS_LISTED = 100  # a page of works has no more for each
NOBODY = frozenset({"A9999999999", "A5317838346"})  # stand for any unknown or deleted author
NESTED = (
    *("authorships", "abstract_inverted_index", "primary_location", "host_venue", "ids"),
    *("referenced_works", "keywords", "mesh", "biblio"),
)
READ = frozenset(
    {"id", "doi", "title", "display_name", "abstract", "publication_date", "publication_year"}
    | {"is_authors_truncated", "authors_count", "type", "type_crossref", "language", *NESTED}
    | {"is_retracted", "is_paratext"}
)

_MARKS = frozenset(
    {"authorships", "abstract_inverted_index", "referenced_works", "display_name"}
    | {"publication_year", "publication_date", "primary_location"}
)
_WORK = re.compile(r"W\d+")


def is_cut_short(work: Fields) -> bool:
    """The flag is missing from a page whose fields were selected, but the last author is too."""
    listed = work.get("authorships") or []
    if (flag := work.get("is_authors_truncated")) is not None:
        return bool(flag)
    if count := work.get("authors_count"):
        return bool(count > len(listed))
    return len(listed) == AUTHORS_LISTED and listed[-1].get("author_position") != "last"


def _recognises(record: Fields) -> bool:
    is_event = is_ours(record) or not {"authors", "references", "venue"}.isdisjoint(record)
    id = str(record.get("id"))
    return not is_event and bool(_WORK.fullmatch(id) or id.startswith("https://openalex.org/"))


def _convert(work: Fields) -> Iterator[Fields]:
    if not _WORK.fullmatch(id := canonical_id(str(work.get("id")))):
        raise InvalidEvent(f"{id[:80]} is not the id of an OpenAlex work")
    biblio = work.get("biblio") or {}
    location = work.get("primary_location") or {}
    source = location.get("source") or work.get("host_venue") or {}
    abstract = uninverted(work.get("abstract_inverted_index")) or work.get("abstract")
    yield paper(
        id,
        title=without_markup(work.get("title") or work.get("display_name")),
        abstract=without_markup(abstract),
        authors=list(filter(None, map(_author, work.get("authorships") or []))),
        authors_truncated=is_cut_short(work),
        type="front-matter" if work.get("is_paratext") else _type(work, location, source),
        retracted=work.get("is_retracted"),
        published=work.get("publication_date") or work.get("publication_year"),
        venue=source.get("display_name") or location.get("raw_source_name"),
        volume=biblio.get("volume"),
        pages=pages_of(biblio.get("first_page"), biblio.get("last_page")),
        issue=biblio.get("issue"),
        publisher=source.get("type") != "repository" and source.get("host_organization_name"),
        url="doi.org/" not in (url := location.get("landing_page_url") or "") and url,
        language=work.get("language"),
        keywords=labels_of(work.get("keywords"), "display_name", "keyword")
        + labels_of(work.get("mesh"), "descriptor_name"),
        references=[canonical_id(cited) for cited in work.get("referenced_works") or [] if cited],
        aliases=[doi_in(work.get("doi") or (work.get("ids") or {}).get("doi"))],
    )


def _type(work: Fields, location: Fields, source: Fields) -> str | None:
    """An "article" may be in a conference's proceedings, and a "review" may be a book."""
    if (type := type_of(work.get("type"))) != "article-journal":
        return type
    where = "conference" if source.get("type") == "conference" else None
    return type_of(type, work.get("type_crossref"), location.get("raw_type"), where)


def _author(authorship: Fields) -> Fields:
    person = authorship.get("author") or {}
    id = (person.get("id") or "").rpartition("/")[2]
    if id in NOBODY:
        return author(authorship.get("raw_author_name"))
    written = authorship.get("raw_author_name") or ""
    one = author(person.get("display_name") or written, id)
    family, _, given = written.partition(", ")
    return one | parted(family, given) if f"{given} {family}" == one.get("name") else one


FORMAT = JsonFormat("openalex", _MARKS, _recognises, _convert, pages=("results",))
