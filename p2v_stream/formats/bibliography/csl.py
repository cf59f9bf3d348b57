"""CSL-JSON, as Zotero, Pandoc and citation processors read it."""

import json
from collections.abc import Iterable, Iterator

from p2v_stream.events.csl import BEYOND_CSL
from p2v_stream.formats.bibliography.entries import (
    GENRE_OF_TYPE,
    container_of,
    date_of,
    entries,
    line,
    people,
    type_in,
)
from p2v_stream.formats.raw_event import Fields

_VARIABLES = {
    **{name: name for name in ("title", "volume", "issue", "number", "edition", "publisher")},
    "pages": "page",
    "series": "collection-title",
    "publisher_place": "publisher-place",
    **{name: name.upper() for name in ("isbn", "doi", "pmid", "url")},
    "language": "language",
    "keywords": "keyword",
    "abstract": "abstract",
}


def write(rows: Iterable[Fields]) -> Iterator[str]:
    yield "["
    for at, (key, row) in enumerate(entries(rows)):
        yield f"{',' * bool(at)}\n{json.dumps(_item(key, row), ensure_ascii=False)}"
    yield "\n]\n"


def _item(key: str, row: Fields) -> Fields:
    type, date = type_in(row), [int(part) for part in date_of(row) if part]
    item = {
        "id": key,
        "citation-key": key,
        "type": BEYOND_CSL.get(type, type),
        "genre": GENRE_OF_TYPE.get(type) or line(row.get("genre")),
        "author": people(row, "authors"),
        "editor": people(row, "editors"),
        "issued": date and {"date-parts": [date]},
        "container-title": container_of(row),
        **{variable: line(row.get(field)) for field, variable in _VARIABLES.items()},
        "status": "retracted" if row.get("retracted") else "",
    }
    if preprint := row.get("arxiv"):
        item["URL"] = item["URL"] or f"https://arxiv.org/abs/{preprint}"
        item["number"] = item["number"] or f"arXiv:{preprint}" * (type == "preprint")
    return {variable: value for variable, value in item.items() if value}
