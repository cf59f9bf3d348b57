"""One spelling for each DOI, OpenAlex id and arXiv id."""

import re
from functools import lru_cache
from urllib.parse import unquote

ARXIV_DOI = "10.48550/arxiv."

_DOI = re.compile(
    r"(?:doi:\s*)?(?P<url>(?:https?://)?(?:dx\.|www\.)?doi\.org/)?"
    r"(?P<doi>10\.[0-9.]+(?:/|(?(url)%2f|/)).+)",
    re.IGNORECASE | re.ASCII,
)
_OPENALEX = re.compile(
    r"(?:openalex:\s*|(?:https?://)?(?:api\.|www\.)?openalex\.org/(?:works/)?)?w(?P<number>\d+)/?",
    re.IGNORECASE | re.ASCII,
)
# The archives that issued ids before April 2007. The list keeps `shelf/1234567` out.
ARCHIVES = (
    "acc-phys|adap-org|alg-geom|ao-sci|astro-ph|atom-ph|bayes-an|chao-dyn|chem-ph|cmp-lg|comp-gas|"
    "cond-mat|cs|dg-ga|funct-an|gr-qc|hep-ex|hep-lat|hep-ph|hep-th|math|math-ph|mtrl-th|nlin|"
    "nucl-ex|nucl-th|patt-sol|physics|plasm-ph|q-alg|q-bio|quant-ph|solv-int|supr-con"
)
_ARXIV = re.compile(
    r"(?:arxiv:\s*|(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf|html)/)?"
    rf"(?:(?P<archive>{ARCHIVES})(?:\.[a-z-]+)?/(?P<old>\d{{7}})"
    r"|(?P<new>\d\d(?:0[1-9]|1[0-2])\.\d{4,5}))"
    r"(?:v\d+)?(?:\.pdf|/)?",
    re.IGNORECASE | re.ASCII,
)
_PLACEHOLDER = re.compile(
    r"(?:(?:https?)?(?:dx)?doi(?:org)?|pmid|arxiv|isbn)?"
    r"(?:na|nan|none|null|nil|undefined|unknown|missing|pending|tb[acd]|no(?:doi|id)|"
    r"not(?:available|applicable|assigned|found)|unavailable)?",
    re.IGNORECASE,
)


@lru_cache(maxsize=1 << 16)
def canonical_id(given: str) -> str:
    """The canonical form of a known kind of id; any other id exactly as given.

    >>> canonical_id("https://doi.org/10.1/ABC"), canonical_id("arXiv:1706.03762v5")
    ('10.1/abc', '1706.03762')
    """
    text = given.strip()
    if match := _DOI.fullmatch(text):
        doi = unquote(match["doi"]).strip() if match["url"] else match["doi"]
        return doi.encode().lower().decode()  # DOIs ignore the case of ASCII letters only
    if match := _OPENALEX.fullmatch(text):
        return f"W{match['number']}"
    if match := _ARXIV.fullmatch(text):
        return match["new"] or f"{match['archive'].lower()}/{match['old']}"
    return given


def is_placeholder(id: str) -> bool:
    """Whether it only says that there is no id.

    >>> [is_placeholder(id) for id in ("N/A", "--", "doi: none", "https://doi.org/", "na1")]
    [True, True, True, True, False]
    """
    return len(id) < 50 and bool(_PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", id)))


def is_openalex_id(id: str) -> bool:
    return bool(_OPENALEX.fullmatch(id))


def arxiv_id(text: str | None) -> str | None:
    """The id, if this is one or is a link to one."""
    return canonical_id(text) if text and _ARXIV.fullmatch(text.strip()) else None


def preprint_of(id: str) -> str | None:
    """The arXiv id that one of arXiv's own DOIs stands for.

    >>> preprint_of("10.48550/arxiv.2311.00001"), preprint_of("10.1/abc")
    ('2311.00001', None)
    """
    return arxiv_id(id.removeprefix(ARXIV_DOI)) if id.startswith(ARXIV_DOI) else None
