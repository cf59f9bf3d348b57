"""An OAI-PMH record as an event, from Dublin Core or from arXiv's own format."""

from xml.etree.ElementTree import Element

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.public_ids import doi_in, linked_id
from p2v_stream.formats.author_lists import names_on_line
from p2v_stream.formats.dates import loose_date, year_in
from p2v_stream.formats.fields import identified, keywords_in
from p2v_stream.formats.plain_text import one_line, without_markup
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.readers import arxiv

FORMATS = ("arXiv", "oai_dc")  # by their prefixes, the richest first
_OF_ARXIV = "oai:arXiv.org:"


def event_of(record: Element) -> Fields:
    """A deleted record has only its identifier, so that is always one of the paper's ids."""
    identifier = one_line(record.findtext("{*}header/{*}identifier"))
    own = arxiv_id(identifier.removeprefix(_OF_ARXIV)) or identifier
    if record.find("{*}header[@status='deleted']") is not None:
        return {"id": own, "deleted": True}
    metadata = record.find("{*}metadata/*")
    if not own or metadata is None:
        return {"id": own}
    return (_from_arxiv if metadata.tag.endswith("}arXiv") else _from_dublin_core)(metadata, own)


def _from_arxiv(metadata: Element, own: str) -> Fields:
    names = [
        [author.findtext(f"{{*}}{part}", "") for part in ("keyname", "forenames", "suffix")]
        for author in metadata.iterfind("{*}authors/{*}author")
    ]
    given = {name: metadata.findtext(f"{{*}}{name}") for name in ("title", "abstract", "doi")}
    given |= {name: metadata.findtext(f"{{*}}{name}") for name in ("journal-ref", "categories")}
    [event] = arxiv.FORMAT.convert(given | {"id": own, "authors_parsed": names})
    created = _earliest(_texts(metadata, "created"))
    return event | ({"published": created} if created else {})


def _from_dublin_core(metadata: Element, own: str) -> Fields:
    """Its elements may repeat, and come in any order. `relation` names other works."""
    identifiers = _texts(metadata, "identifier")
    public = next(filter(None, [*map(doi_in, identifiers), *map(linked_id, identifiers)]), None)
    return identified(
        [own, public] if arxiv_id(own) else [public, own],  # a preprint goes by its own id
        [name for creator in _texts(metadata, "creator") for name in names_on_line(creator)],
        kind=" ".join(_texts(metadata, "type")),
        title=without_markup(next(iter(_texts(metadata, "title")), "")),
        abstract=without_markup(max(_texts(metadata, "description"), key=len, default="")),
        published=_earliest(_texts(metadata, "date")),
        venue=next((text for text in _texts(metadata, "source") if " " in text), None),
        keywords=[word for text in _texts(metadata, "subject") for word in keywords_in(f"{text};")],
    )


def _earliest(texts: list[str]) -> str | None:
    """Later dates are of the deposit, of a revision or of an embargo's end."""
    return min(filter(None, (loose_date(text, year_in(text)) for text in texts)), default=None)


def _texts(metadata: Element, name: str) -> list[str]:
    found = (one_line("".join(element.itertext())) for element in metadata.iterfind(f"{{*}}{name}"))
    return list(filter(None, found))
