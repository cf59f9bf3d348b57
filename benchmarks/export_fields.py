"""A citation's fields in exports and bibliographies, read with none of the project's code."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import bibtexparser
import openpyxl
import rispy
from pylatexenc.latex2text import LatexNodes2Text

Fields = dict[str, Any]

COLUMNS = {
    "title": ("Title", "Item Title", "Title Primary", "title", "TI"),
    "names": ("Author full names", "Authors", "Author/s", "Authors, Primary", "authors", "AF"),
    "editors": ("Editors", "Book editors", "editors", "BE"),
    "type": ("Document Type", "Publication Type", "Content Type", "Reference Type", "type", "DT"),
    "container": (
        *("Source title", "Source Title", "Publication Title", "Periodical Full", "Journal"),
        *("venue", "SO"),
    ),
    "year": (
        "Year",
        "Publication Year",
        "PubYear",
        "Pub Year",
        "Published Year",
        "published",
        "PY",
    ),
    "volume": ("Volume", "Journal Volume", "volume", "VL"),
    "issue": ("Issue", "Issue Number", "Journal Issue", "issue", "IS"),
    "first page": ("Page start", "Start Page", "Pages", "Pagination", "first_page", "BP"),
    "last page": ("Page end", "End Page", "Other Pages", "last_page", "EP"),
    "publisher": ("Publisher", "publisher", "PU"),
    "isbn": ("ISBN", "isbn", "BN"),
    "doi": ("DOI", "Item DOI", "doi", "DI"),
}


def records_in(path: Path) -> list[Fields]:
    """Names are lists, of "family, given" where the file splits them."""
    suffix = path.suffixes[0]
    if suffix == ".xlsx":
        _, header, *rows = openpyxl.load_workbook(path, read_only=True).worksheets[0].values
        return [_of_row(dict(zip(header, row, strict=False))) for row in rows]
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    read = {".txt": _wos, ".bib": _bibtex, ".ris": _ris, ".xml": _pubmed}.get(suffix, _table)
    return list(read(data.decode("utf-8-sig").replace("\r\n", "\n")))


def of_csl(item: Fields) -> Fields:
    def name(one: Fields) -> str:
        family = (one.get(p, "") for p in ("dropping-particle", "non-dropping-particle", "family"))
        given = (one.get(part, "") for part in ("given", "suffix"))
        return one.get("literal") or f"{' '.join(family)}, {' '.join(given)}"

    return {
        **{field: item.get(field) for field in ("title", "type", "volume", "publisher")},
        **_pages(item.get("page", "")),
        "names": list(map(name, item.get("author", []))),
        "editors": list(map(name, item.get("editor", []))),
        # Pandoc files a `number` and a `howpublished` by the entry's type.
        "issue": item.get("issue") or item.get("collection-number") or item.get("number"),
        "container": item.get("container-title") or item.get("publisher"),
        "year": item.get("issued", {}).get("date-parts", [[""]])[0][0],
        "isbn": item.get("ISBN"),
        "doi": item.get("DOI"),
    }


def _pages(text: str) -> Fields:
    first, _, last = re.sub("[-–]+", "-", text).partition("-")
    return {"first page": first, "last page": last}


def _of_row(row: Fields) -> Fields:
    cells = {name: str(cell or "").strip().removeprefix("'") for name, cell in row.items()}
    record: Fields = {
        field: next(filter(None, map(cells.get, names)), "") for field, names in COLUMNS.items()
    }
    for field in ("names", "editors"):
        text = re.sub(r" \(\d+\)|,null|\[No author name available\]", "", record[field])
        text = re.sub(r"(?<=\.), ", ";", text) if "EID" in row and ";" not in text else text
        if field == "editors" and "EID" in row:
            text = re.sub(r"(?<=\.)(?=[A-Z][a-z])", ";", text)
        if field == "editors" and "Book editors" in row:
            text = text.replace(", ", ";")
        names = filter(None, map(str.strip, text.split(";")))
        record[field] = [
            re.sub(r"^([^,.]+?) ((?:\w\.[ -]?)+)$", r"\1, \2", name) if "EID" in row else name
            for name in names
        ]
    record["title"] = re.sub(r"\n {17,}.*", "", record["title"])  # Springer's MathML beside TeX
    pages = _pages(record["first page"]) if not record["last page"] else {}
    record |= pages | {"year": record["year"][:4], "doi": record["doi"].partition("; ")[0]}
    return {field: value for field, value in record.items() if value != "None"}


def _table(text: str) -> Iterator[Fields]:
    csv.field_size_limit(1 << 30)
    is_tabbed = "\t" in text.partition("\n")[0]
    options: Fields = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if is_tabbed else {}
    header, *rows = csv.reader(io.StringIO(text), **options)
    for row in filter(None, rows):
        if surplus := "Funding Text 1" in header and len(row) - len(header):
            at = header.index("Funding Text 1")
            row = row[:at] + row[at + surplus :]
        yield _of_row(dict(zip(header, row, strict=False)))


def _wos(text: str) -> Iterator[Fields]:
    for record in text.split("\nER\n")[:-1]:
        fields = re.findall(r"^([A-Z]\w) (.*(?:\n   .*)*)", record, re.MULTILINE)
        yield _of_row(
            {tag: value.replace("\n  ", ";" * (tag in ("AF", "BE"))) for tag, value in fields}
        )


def _bibtex(text: str) -> Iterator[Fields]:
    plain = LatexNodes2Text().latex_to_text
    for entry in bibtexparser.parse_string(text).entries:
        fields = {field.key.lower(): field.value for field in entry.fields}

        def first(*names: str, fields: Fields = fields) -> str:
            return " ".join(plain(next(filter(None, map(fields.get, names)), "")).split())

        yield {
            **{name: first(name) for name in ("title", "year", "volume", "publisher", "isbn")},
            **_pages(first("pages")),
            "names": list(filter(None, first("author").split(" and "))),
            "editors": list(filter(None, first("editor").split(" and "))),
            "type": entry.entry_type,
            "container": first("journal", "booktitle"),
            "issue": first("number"),
            "doi": first("doi"),
        }


def _ris(text: str) -> Iterator[Fields]:
    for record in rispy.loads(text):

        def first(*names: str, record: Fields = record) -> Any:
            return next(filter(None, map(record.get, names)), "")

        yield {
            **{name: first(name) for name in ("volume", "publisher", "doi")},
            "title": first("title", "primary_title"),
            "names": first("authors") or [],
            "editors": first("secondary_authors", "tertiary_authors") or [],
            "type": first("type_of_reference"),
            "container": first("secondary_title", "journal_name"),
            "year": first("year", "publication_year")[:4],
            "issue": first("number"),
            "first page": first("start_page"),
            "last page": first("end_page"),
            "isbn": first("issn") if len(first("issn")) > len("1234-5678") else "",
        }


def _pubmed(text: str) -> Iterator[Fields]:
    for article in ElementTree.fromstring(text).iter("Article"):

        def first(path: str, within: ElementTree.Element = article) -> str:
            return "".join(found.itertext()) if (found := within.find(path)) is not None else ""

        yield {
            "title": first("ArticleTitle"),
            "names": [
                first("CollectiveName", one)
                or f"{first('LastName', one)}, {first('ForeName', one)}"
                for one in article.iter("Author")
            ],
            "type": first(".//PublicationType"),
            "container": first("Journal/Title"),
            "year": first(".//PubDate/Year"),
            "volume": first(".//Volume"),
            "issue": first(".//Issue"),
            **_pages(first(".//MedlinePgn")),
        }
