"""DOIs, arXiv ids and databases' own ids, found among other text."""

import re
from urllib.parse import unquote

from p2v_stream.events.ids import arxiv_id, canonical_id

PMID = "pmid:"  # a bare number could be any library's own id

_DOI = re.compile(r"\b10\.\d+(?:\.\d+)*/\S+")
_ARXIV = re.compile(
    r"(?:\barxiv(?:\.org/(?:abs|pdf)/|[\s:.]*(?:(?:preprint|e-prints?)[\s:,]*)?)|\babs/)"
    r"(?P<month>\d{4})[. ]?(?P<number>\d{4,5})(?!\d)"  # Web of Science drops the dot
    r"|(?<![\w.-])(?P<old>[a-z]+(?:-[a-z]+)?(?:\.[A-Z]{2})?/\d{7})(?!\d)",
    re.IGNORECASE | re.ASCII,
)
_DATABASE_ID = re.compile(
    r"\b(?:(?P<scopus>2-s2\.0-\d+)|(?P<wos>WOS:[0-9A-Z]+)|(?P<dimensions>pub\.\d{10})"
    r"|(?P<lens>(?:\d{3}-){4}\d\d[\dX])|(?P<pubmed>pmid:\d+))\b",
    re.ASCII,
)
_ACCESSION = re.compile(r"(?P<embase>embase:L\d+)|(?P<eric>E[DJ]\d{6,7})", re.ASCII)  # never cited
_LABELLED = re.compile(
    r"\b(?:(?:pmid:? *|pubmed\.ncbi\.nlm\.nih\.gov/|gov/pubmed/)([1-9]\d{0,8})"
    r"|(?:(?<=openalex\.org/)|(?=W\d{8}))(W\d+))\b",
    re.IGNORECASE | re.ASCII,
)
_LINK = re.compile(r"https?://\S+")
_ANNOUNCEMENT = re.compile(r"\b(?:doi|pmid|pmcid|pmc\d+|epub \d{4}[\w ]*)\b", re.IGNORECASE)
_BRACKETS = {")": "(", "]": "[", ">": "<", "}": "{"}


def dois_in(text: str | None) -> list[str]:
    """
    >>> dois_in("J Phys, V1, DOI 10.1/a(2); (https://doi.org/10.1/B).")
    ['10.1/a(2)', '10.1/b']
    """
    whole = canonical_id((text or "").strip())
    if "%2" in whole and "/" not in whole:  # as it was cut from a link
        whole = canonical_id(unquote(whole))
    if _DOI.fullmatch(whole):
        return [whole]
    return [canonical_id(_without_punctuation(doi)) for doi in _DOI.findall(whole)]


def doi_in(text: str | None) -> str | None:
    return next(iter(dois_in(text)), None)


def arxiv_id_within(text: str | None) -> str | None:
    """
    >>> arxiv_id_within("arXiv preprint arXiv:2311.00001v2"), arxiv_id_within("[hep-th/9711200]")
    ('2311.00001', 'hep-th/9711200')
    """
    ids = (m["old"] or f"{m['month']}.{m['number']}" for m in _ARXIV.finditer(text or ""))
    return next(filter(None, map(arxiv_id, ids)), None)


def linked_id(url: str | None) -> str | None:
    """The DOI or arXiv id that a link resolves."""
    return doi_in(url) if "doi.org/" in (url or "") else arxiv_id(url)


def database_ids_in(text: str | None) -> list[str]:
    """Those of Scopus, Web of Science, Dimensions, Lens, PubMed and OpenAlex."""
    labelled = (work.upper() or PMID + pmid for pmid, work in _LABELLED.findall(text or ""))
    return list(dict.fromkeys([*(m[0] for m in _DATABASE_ID.finditer(text or "")), *labelled]))


def is_database_id(id: str) -> bool:
    return bool(_DATABASE_ID.fullmatch(id) or _ACCESSION.fullmatch(id))


def issuer_of(id: str) -> str | None:
    """Who gave a canonical id. An issuer gives a work only one.

    >>> [issuer_of(id) for id in ("10.1/a", "1706.03762", "WOS:0001", "mine")]
    ['doi', 'arxiv', 'wos', None]
    """
    if match := _DATABASE_ID.fullmatch(id) or _ACCESSION.fullmatch(id):
        return match.lastgroup
    if id.startswith("10.48550/"):
        return None  # it only restates an arXiv id
    return "doi" if _DOI.fullmatch(id) else "arxiv" if arxiv_id(id) else None


def public_ids_in(text: str) -> list[str]:
    """Every id in a written reference, DOIs first."""
    plain = unquote(text) if "%2" in text else text
    dois = [canonical_id(_without_punctuation(doi)) for doi in _DOI.findall(plain)]
    rest = _DOI.sub(" ", plain)
    found = [*dois, arxiv_id_within(rest) or arxiv_id(rest), *database_ids_in(rest)]
    return list(dict.fromkeys(filter(None, found)))


def without_ids(text: str) -> str:
    """Without links either, and without the words that announce an id."""
    for pattern in (_LINK, _DOI, _ARXIV, _LABELLED, _DATABASE_ID, _ANNOUNCEMENT):
        text = pattern.sub(" ", text)
    return text


def _without_punctuation(doi: str) -> str:
    """A bracket at its end is the DOI's own only if it opens there too."""
    while (doi := doi.rstrip(".,;:\"'”’"))[-1] in _BRACKETS:
        if doi.count(_BRACKETS[doi[-1]]) >= doi.count(doi[-1]):
            break
        doi = doi[:-1]
    return doi
