"""What several formats do to make a paper's fields."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from p2v_stream.events.ids import canonical_id
from p2v_stream.events.names import fold_name
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.format import Fields

_OURS = frozenset({"published", "aliases", "deleted", "merged_into", "citing", "cited"})
_DOI = re.compile(r"\b10\.\d+(?:\.\d+)*/\S+")
_ARXIV = re.compile(r"\d{4}\.\d{4,5}|[a-z-]+/\d{7}")
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'))*\s*/?>"""
_BLOCK_TAG = re.compile(
    rf"</?(?:jats:)?(?:p|sec|title|br|list|list-item|div|h\d){_ATTRIBUTES}", re.I
)
_INLINE_TAG = re.compile(
    rf"</?(?:[a-z]+:[\w-]+|[biu]|em|strong|su[bp]|inf|scp?|tt|span|italic|bold){_ATTRIBUTES}", re.I
)


def is_ours(record: Fields) -> bool:
    """Whether it has a key that only events have."""
    return not _OURS.isdisjoint(record)


def paper(id: object, **fields: Any) -> Fields:
    """An event without the empty fields, which would erase what another source gave."""
    for name in fields.keys() & {"references", "aliases"}:
        if isinstance(fields[name], list):
            fields[name] = [one for one in fields[name] if one not in (None, "")]
    return {"id": id} | {name: value for name, value in fields.items() if value}


def author(name: str | None, id: object = None) -> Fields:
    return {key: value for key, value in (("name", one_line(name)), ("id", id)) if value}


def one_line(text: str | None) -> str:
    return unicodedata.normalize("NFC", " ".join((text or "").split()))


def without_markup(text: str | None) -> str:
    """
    >>> without_markup("<jats:p>CO<sub>2</sub> &amp; x<y</jats:p><jats:p>More</jats:p>")
    'CO2 & x<y More'
    """
    return one_line(html.unescape(_INLINE_TAG.sub("", _BLOCK_TAG.sub(" ", text or ""))))


def uninverted(index: Mapping[str, Sequence[int]] | None) -> str:
    """
    >>> uninverted({"be": [1, 3], "to": [0, 2]})
    'to be to be'
    """
    placed = sorted(
        (int(place), word) for word, places in (index or {}).items() for place in places
    )
    return " ".join(word for _, word in placed)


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


def identified(ids: Sequence[object], names: Sequence[Any], **fields: Any) -> Fields:
    """A paper under the first of its ids or, with none, under one made from what it is."""
    known = [id for id in ids if id not in (None, "")]
    listed = [name for name in names if name not in ("others", "et al.", "et al")]
    if known and len(listed) < len(names):
        listed = []  # another source may have given this id its full list
    authors = [author(name) if isinstance(name, str) else name for name in listed]
    id = known[0] if known else _made_id(authors, fields)
    return paper(id, authors=authors, aliases=known[1:], **fields)


def _made_id(authors: Sequence[Fields], fields: Fields) -> str:
    """The same for one paper in any format, whatever its case, accents and punctuation."""
    text = fields.get("title") or fields.get("abstract") or ""
    if not (letters := fold_name(text.replace(",", " ")).replace(" ", "").replace("-", "")):
        raise InvalidEvent("it has no id, no DOI and no title")
    surname = fold_name(authors[0].get("name") or "").rpartition(" ")[2] if authors else ""
    digest = hashlib.sha256(letters.encode()).hexdigest()[:10]
    return "-".join(filter(None, [surname[:40], (fields.get("published") or "")[:4], digest]))
