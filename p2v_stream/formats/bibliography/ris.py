"""RIS, as EndNote and Zotero read it."""

from collections.abc import Iterable, Iterator

from p2v_stream.formats.bibliography.entries import (
    GENRE_OF_TYPE,
    OTHERS,
    container_of,
    date_of,
    entries,
    inverted,
    line,
    people,
    type_in,
)
from p2v_stream.formats.raw_event import Fields

_TYPES = {
    **dict.fromkeys(("article-journal", "review-book", "erratum", "front-matter"), "JOUR"),
    "article-magazine": "MGZN",
    "article-newspaper": "NEWS",
    "paper-conference": "CONF",
    "chapter": "CHAP",
    "book": "BOOK",
    "thesis": "THES",
    "report": "RPRT",
    "entry-encyclopedia": "ENCYC",
    "entry-dictionary": "DICT",
    "dataset": "DATA",
    "software": "COMP",
    "webpage": "ELEC",
    "post-weblog": "BLOG",
    "manuscript": "UNPB",
    "preprint": "UNPB",
    "patent": "PAT",
    "standard": "STAND",
    "pamphlet": "PAMP",
    "speech": "SLIDE",
}


def write(rows: Iterable[Fields]) -> Iterator[str]:
    for key, row in entries(rows):
        (year, month, day), type = date_of(row), type_in(row)
        first, _, last = line(row.get("pages")).partition("-")
        fields = [
            ("TY", _TYPES.get(type, "GEN")),
            ("ID", key),
            ("TI", row.get("title")),
            *(("AU", _name(one)) for one in people(row, "authors")),
            *(("A3" if type == "book" else "A2", _name(one)) for one in people(row, "editors")),
            *(("T2", container_of(row)), ("T3", row.get("series"))),
            ("M3", GENRE_OF_TYPE.get(type) or row.get("genre")),
            *(("PY", year), ("DA", month and f"{year}/{month}/{day}/")),
            *(("VL", row.get("volume")), ("IS", row.get("issue")), ("SP", first), ("EP", last)),
            *(("M1", row.get("number")), ("ET", row.get("edition")), ("SN", row.get("isbn"))),
            *(("PB", row.get("publisher")), ("CY", row.get("publisher_place"))),
            ("DO", row.get("doi")),
            *(("UR", link) for link in _links(row)),
            ("LA", row.get("language")),
            ("N1", row.get("retracted") and "Retracted"),
            *(("KW", keyword) for keyword in row.get("keywords") or []),
            ("AB", row.get("abstract")),
        ]
        yield from (f"{tag}  - {line(value)}\r\n" for tag, value in fields if line(value or ""))
        yield "ER  - \r\n\r\n"


def _name(name: Fields) -> str:
    """A comma tells EndNote not to turn a name round."""
    text = inverted(name)
    if "given" in name or " " not in text or name == OTHERS:
        return text
    return text.replace(",", ",,", 1) if "," in text else f"{text},"


def _links(row: Fields) -> Iterable[str | None]:
    preprint = row.get("arxiv") and f"https://arxiv.org/abs/{row['arxiv']}"
    in_pubmed = row.get("pmid") and f"https://pubmed.ncbi.nlm.nih.gov/{row['pmid']}/"
    return dict.fromkeys([row.get("url"), preprint, in_pubmed])
