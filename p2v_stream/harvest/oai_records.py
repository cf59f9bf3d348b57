"""An OAI-PMH record as an event, from Dublin Core or from arXiv's own formats."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from xml.etree.ElementTree import Element

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.public_ids import doi_in, linked_id
from p2v_stream.events.tex import without_tex
from p2v_stream.formats.fields.authors import names_on_line
from p2v_stream.formats.fields.dates import loose_date, year_in
from p2v_stream.formats.fields.paper import dropped, identified, isbns_in, keywords_in, type_of
from p2v_stream.formats.fields.plain_text import one_line, without_markup
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.readers import arxiv

FORMATS = ("arXivRaw", "arXiv", "oai_dc")  # by their prefixes, the richest first
_OF_ARXIV = "oai:arXiv.org:"
_MONTH_IN_ID = re.compile(r"(?:.*/)?(\d\d)(\d\d)")
_ISBN = re.compile(r"(?:urn:)?isbn|97[89]", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r"[,;:](?!\s*(?:[JS]r|I[IV]I?)\b)|\s(?:and|&)\s")


def event_of(record: Element) -> Fields:
    """A deleted record has only its identifier, so that is always one of the paper's ids."""
    identifier = one_line(record.findtext("{*}header/{*}identifier"))
    own = arxiv_id(identifier.removeprefix(_OF_ARXIV)) or identifier
    if record.find("{*}header[@status='deleted']") is not None:
        return dropped(own)
    metadata = record.find("{*}metadata/*")
    if not own or metadata is None:
        return {"id": own}
    is_arxivs = metadata.tag.endswith(("}arXiv", "}arXivRaw"))
    return (_from_arxiv if is_arxivs else _from_dublin_core)(metadata, own)


def _from_arxiv(metadata: Element, own: str) -> Fields:
    names = [
        [author.findtext(f"{{*}}{part}", "") for part in ("keyname", "forenames", "suffix")]
        for author in metadata.iterfind("{*}authors/{*}author")
    ] or [[name, ""] for name in _submitted_names(metadata.findtext("{*}authors", ""))]
    given = {name: metadata.findtext(f"{{*}}{name}") for name in ("title", "abstract", "doi")}
    given |= {name: metadata.findtext(f"{{*}}{name}") for name in ("journal-ref", "categories")}
    [event] = arxiv.FORMAT.convert(given | {"id": own, "authors_parsed": names})
    published = _first_submitted(metadata, own)
    return event | ({"published": published} if published else {})


def _submitted_names(line: str) -> list[str]:
    r"""arXiv has given names first, accents in TeX, and affiliations in brackets.

    >>> _submitted_names(r"A. B\'eta (1), G. Delta, Jr. and E. Zeta ((1) Here (and there), Now)")
    ['A. Béta', 'G. Delta Jr.', 'E. Zeta']
    """
    depth, outside = 0, []
    for piece in re.split(r"([()])", line):
        depth += piece == "("
        outside.append(" " if depth else piece)
        depth -= piece == ")" and depth > 0
    names = _BETWEEN_NAMES.split(one_line(without_tex("".join(outside))))
    return list(filter(None, (one_line(name.replace(",", " ")) for name in names)))


def _first_submitted(metadata: Element, own: str) -> str | None:
    """Only arXivRaw dates each version. In the other format, `created` is of the latest."""
    days = _texts(metadata, "created")
    for date in metadata.iterfind("{*}version/{*}date"):
        with suppress(ValueError):
            days.append(str(parsedate_to_datetime(date.text or "").date()))
    earliest = _earliest(days)
    if metadata.find("{*}version") is None and arxiv_id(own) and (id := _MONTH_IN_ID.match(own)):
        announced = f"{19 if id[1] > '90' else 20}{id[1]}-{id[2]}"
        return earliest if earliest and earliest[:7] <= announced else announced
    return earliest


def _from_dublin_core(metadata: Element, own: str) -> Fields:
    """Its elements may repeat, and come in any order. `relation` names other works."""
    identifiers = _texts(metadata, "identifier")
    public = next(filter(None, [*map(doi_in, identifiers), *map(linked_id, identifiers)]), None)
    return identified(
        [own, public] if arxiv_id(own) else [public, own],  # a preprint goes by its own id
        [name for creator in _texts(metadata, "creator") for name in names_on_line(creator)],
        source_record=own,
        type=type_of(None, *(text.rpartition("/")[2] for text in _texts(metadata, "type"))),
        title=without_markup(next(iter(_texts(metadata, "title")), "")),
        abstract=without_markup(max(_texts(metadata, "description"), key=len, default="")),
        published=_earliest(_texts(metadata, "date")),
        venue=_venue(_texts(metadata, "source")),
        publisher=next(iter(_texts(metadata, "publisher")), ""),
        isbn=isbns_in("; ".join(text for text in identifiers if _ISBN.match(text))),
        url=next((text for text in identifiers if text.startswith("http")), ""),
        language=next(iter(_texts(metadata, "language")), ""),
        keywords=[word for text in _texts(metadata, "subject") for word in keywords_in(f"{text};")],
    )


def _venue(sources: list[str]) -> str | None:
    """OJS writes "journal; issue; pages". A single word is an ISSN, a DOI or an address."""
    source = next((text for text in sources if " " in text or text.endswith(";")), None)
    return source and f"{source} ".partition("; ")[0].strip()


def _earliest(texts: list[str]) -> str | None:
    """Later dates are of the deposit, of a revision or of an embargo's end."""
    return min(filter(None, (loose_date(text, year_in(text)) for text in texts)), default=None)


def _texts(metadata: Element, name: str) -> list[str]:
    found = (one_line("".join(element.itertext())) for element in metadata.iterfind(f"{{*}}{name}"))
    return list(filter(None, found))
