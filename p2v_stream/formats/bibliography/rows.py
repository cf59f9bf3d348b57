"""A ranking or a list of ids as rows that describe each paper in full."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.events.matching.fields import fields_of
from p2v_stream.events.plain_names import plain_name
from p2v_stream.events.public_ids import PMID, issuer_of
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.tables.arrow import arrow
from p2v_stream.formats.tables.metadata_columns import MetadataColumns
from p2v_stream.library.ids import Status
from p2v_stream.library.library import Library
from p2v_stream.library.written import OUTSIDE
from p2v_stream.storage.arrays import Mask

Listed = Iterable[str | int | Mapping[str, Any]]
TableKind = Literal["pandas", "arrow"]

_FIELDS = ("title", "authors", "published", "venue", "volume", "pages", "keywords", "abstract")
_OF_A_CITATION = (
    *("type", "issue", "number", "genre", "editors", "series", "edition", "publisher"),
    *("publisher_place", "isbn", "url", "language", "retracted", "authors_truncated"),
)
_OWN_COLUMNS = ("query", "score", "why", "first_page", "last_page")


def rows_of(
    library: Library, listed: Listed | None, allowed: Mask | None = None, *, for_table: bool = False
) -> Iterator[Fields]:
    """With None, every paper. A result keeps its own keys, such as its score.

    In a file, every column of metadata has the prefix by which it is read back. In a table, a
    person is only a name, and metadata keeps a name such as "language" for itself.
    """
    own = MetadataColumns(library, taken=_OWN_COLUMNS, all_prefixed=not for_table)
    for item, row in _found(library, listed):
        if allowed is not None and (row is None or not allowed[row]):
            continue
        if item and "title" not in item:  # an author or a word
            yield item
        else:
            record = _record(library, item, row)
            paper = _described(record, (item["id"],) if row is None else library.ids.all_names(row))
            paper["citation_key"] = None if row is None else library.citation_keys[row]
            if for_table:
                paper |= {f: [one["name"] for one in paper[f]] for f in ("authors", "editors")}
            item.pop("metadata", None)
            yield item | paper | own.of(record)


def _record(library: Library, item: Fields, row: int | None) -> Fields:
    """The title of a missing work is its reference, as it is written."""
    status, title = None if row is None else library.ids.status[row], item.get("title")
    if row is not None and status == Status.PAPER:
        return {"title": title} | library.catalogue[row]
    if title and (status == Status.MENTIONED or item["id"].startswith(OUTSIDE)):
        told = fields_of(title)
        return told if told.keys() & {"title", "venue"} else told | {"title": title}
    return {"title": title}


def _found(library: Library, listed: Listed | None) -> Iterator[tuple[Fields, int | None]]:
    """What the list says of each, and its row."""
    if listed is None:
        yield from (({}, row) for row in library.ids.having(Status.PAPER).tolist())
        return
    for item in [listed] if isinstance(listed, str) else listed:
        if isinstance(item, Mapping):
            yield dict(item), library.ids.find(item["id"]) if "title" in item else None
        elif (row := library.ids.find_paper(canonical_id(str(item)))) is None:
            raise P2VError(f"The library has no paper {item}.")
        else:
            yield {}, row


def table_of(rows: Iterable[Fields], kind: TableKind) -> Any:
    if kind == "arrow":
        return arrow().Table.from_pylist(list(rows))
    if kind != "pandas":
        raise P2VError(f"A table is of the kind 'pandas' or 'arrow', not {kind!r}.")
    try:
        import pandas
    except ImportError:
        command = shlex.join([sys.executable, "-m", "pip", "install", "pandas"])
        raise P2VError(f"A pandas table needs pandas: {command}") from None
    return pandas.DataFrame(list(rows))


def _described(record: Fields, names: tuple[str, ...]) -> Fields:
    issued = {issuer_of(name): name for name in reversed(names)}
    return {
        "id": names[0],
        **{field: record.get(field) for field in _FIELDS},
        "authors": _people(record.get("authors", [])),
        "keywords": record.get("keywords", []),
        "doi": issued.get("doi"),
        "arxiv": issued.get("arxiv"),
        "pmid": issued.get("pubmed", "").removeprefix(PMID) or None,
        **{field: record.get(field) for field in _OF_A_CITATION},
        "editors": _people(record.get("editors", [])),
    }


def _people(listed: list[Fields]) -> list[Fields]:
    named = (one for one in listed if "name" in one)
    return [{part: plain_name(text) for part, text in one.items() if part != "id"} for one in named]
