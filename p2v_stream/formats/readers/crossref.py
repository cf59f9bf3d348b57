"""Crossref works: replies of its API, and its public data files."""

import re
from collections.abc import Iterator
from itertools import takewhile

from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields import author, paper
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.found import Fields
from p2v_stream.formats.prose import without_markup
from p2v_stream.formats.public_ids import doi_in

_DATES = ("issued", "published", "published-online", "published-print", "posted")
_HEADING = re.compile(r"^\s*<jats:title>\s*(?:abstract|summary)\W*</jats:title>", re.IGNORECASE)


def _recognises(record: Fields) -> bool:
    return "id" not in record and "citing" not in record


def _convert(record: Fields) -> Iterator[Fields]:
    work = record["message"] if record.get("message-type") == "work" else record
    if not (doi := doi_in(work.get("DOI"))):
        raise InvalidEvent("a Crossref work needs a DOI")
    title, subtitle = _first(work.get("title")), _first(work.get("subtitle"))
    yield paper(
        doi,
        title=title if subtitle in title else ": ".join(filter(None, [title, subtitle])),
        abstract=without_markup(_HEADING.sub("", work.get("abstract") or "")),
        authors=list(filter(None, map(_author, work.get("author") or []))),
        published=next(filter(None, (_date(work.get(name)) for name in _DATES)), None),
        venue=_first(work.get("container-title")),
        references=[doi_in(cited.get("DOI")) for cited in work.get("reference") or []],
    )


def _first(texts: list[str] | str | None) -> str:
    return without_markup(next(iter(texts), "") if isinstance(texts, list) else texts)


def _author(person: Fields) -> Fields:
    parts = (person.get(part) for part in ("given", "family", "suffix", "name"))
    return author(" ".join(filter(None, parts)), (person.get("ORCID") or "").rpartition("/")[2])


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
