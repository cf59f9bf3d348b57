"""A paper's event, from the fields that a format gives."""

import hashlib
from collections.abc import Sequence
from typing import Any

from p2v_stream.events.names import fold_name
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.found import Fields
from p2v_stream.formats.prose import one_line

_OURS = frozenset({"published", "aliases", "deleted", "merged_into", "citing", "cited"})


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
