"""A work's pages elsewhere, by its ids."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from p2v_stream.events.public_ids import PMID, issuer_of

_SITES = {
    "doi": ("DOI", "https://doi.org/"),
    "arxiv": ("arXiv", "https://arxiv.org/abs/"),
    "openalex": ("OpenAlex", "https://openalex.org/"),
    "pubmed": ("PubMed", "https://pubmed.ncbi.nlm.nih.gov/"),
}
_OPENALEX = re.compile(r"W\d+", re.ASCII)


def links_of(ids: Iterable[str]) -> dict[str, str]:
    """The address of the work on each site that issued one of these canonical ids.

    >>> links_of(["mine", "pmid:123", "10.1/a#b"])
    {'DOI': 'https://doi.org/10.1/a%23b', 'PubMed': 'https://pubmed.ncbi.nlm.nih.gov/123'}
    """
    issued: dict[str | None, str] = {}
    for id in ids:
        issued.setdefault("openalex" if _OPENALEX.fullmatch(id) else issuer_of(id), id)
    return {
        site: address + quote(issued[issuer].removeprefix(PMID))
        for issuer, (site, address) in _SITES.items()
        if issuer in issued
    }
