"""DOIs and arXiv ids, found among other text."""

import re

from p2v_stream.events.ids import canonical_id

_DOI = re.compile(r"\b10\.\d+(?:\.\d+)*/\S+")
_ARXIV = re.compile(r"\d{4}\.\d{4,5}|[a-z-]+/\d{7}")


def dois_in(text: str | None) -> list[str]:
    """
    >>> dois_in("J Phys, V1, DOI 10.1/a(2); https://doi.org/10.1/B.")
    ['10.1/a(2)', '10.1/b']
    """
    whole = canonical_id((text or "").strip())
    if _DOI.fullmatch(whole):
        return [whole]
    return [canonical_id(doi.rstrip(".,;]")) for doi in _DOI.findall(whole)]


def doi_in(text: str | None) -> str | None:
    return next(iter(dois_in(text)), None)


def arxiv_id(text: str | None) -> str | None:
    """The id, if this is one or is a link to one."""
    canonical = canonical_id(text or "")
    return canonical if _ARXIV.fullmatch(canonical) else None


def linked_id(url: str | None) -> str | None:
    """The DOI or arXiv id that a link resolves."""
    return doi_in(url) if "doi.org/" in (url or "") else arxiv_id(url)
