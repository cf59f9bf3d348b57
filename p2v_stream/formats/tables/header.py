"""Which column holds which field."""

import re
import shlex
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from p2v_stream.errors import P2VError

# For each field, its columns' usual names without case or punctuation. The first found is taken.
NAMES = {
    "id": "id paperid workid articleid documentid openalexid identifier",
    "doi": "doi di dois articledoi itemdoi doilink doiurl",
    "arxiv": "arxiv arxivid",
    "accession": "eid utuniquewosid utuniqueid ut",
    "pmid": "pmid pubmedid medlinepmid pm",
    "embase": "pui",
    "database_id": "lensid publicationid accessionnumber",
    "url": "url link externalurl sourcelinkout articleurl fulltextlink plink pdflink "
    "primarylocationlandingpageurl",
    "title": "title articletitle documenttitle papertitle itemtitle displayname ti "
    "titleprimary primarytitle",
    "subtitle": "subtitle",
    "type": "documenttype itemtype contenttype publicationtype referencetype type dt doctype "
    "documentidentifier",
    "finer_type": "typecrossref primarylocationrawtype",
    "front_matter": "isparatext",
    "abstract": "abstract abstractnote summary ab notesabstract",
    "authors": "authorfullnames authors author authornames authorshipsauthordisplayname "
    "creators af au authorsprimary firstauthors",
    "group_authors": "groupauthors corporateauthors ca",
    "published": "published date publicationdate publisheddate datepublished pubdate "
    "dateofpublication pd",
    "year": "year publicationyear pubyear yearpublished py publishedyear",
    "month": "month publishedmonth publicationmonth",
    "early_access": "earlyaccessdate ea",
    "venue": "venue journal sourcetitle publicationtitle journaltitle journalbook booktitle "
    "primarylocationsourcedisplayname conference so periodicalfull journalname "
    "anthologytitle titlesecondary secondarytitle periodicalabbrev publication",
    "source_line": "sourceline",
    "volume": "volume journalvolume bibliovolume vl",
    "issue": "issue issuenumber journalissue biblioissue is",
    "pages": "pages pagination pagestart startpage firstpage bibliofirstpage bp "
    "artno articlenumber ar",
    "last_page": "pageend endpage lastpage otherpages bibliolastpage ep",
    "editors": "editors editor bookeditors authorssecondary be",
    "series": "series seriestitle bookseriestitle se",
    "edition": "edition",
    "number": "reportnumber",
    "genre": "genre",
    "publisher": "publisher bookpublisher primarylocationsourcehostorganizationname pu",
    "publisher_place": "publisherplace placeofpublication publishercity placepublished pi",
    "isbn": "isbn isbns issnisbn isbnissn bn",
    "language": "language languageoforiginaldocument articlelanguage la",
    "citation_key": "citationkey citekey bibtexkey",
    "extra": "zoteroextra",
    "keywords": "keywords keyword authorkeywords indexkeywords keywordsplus meshterms mesh "
    "fieldsofstudy fieldsofresearchanzsrc2020 ieeeterms manualtags automatictags "
    "keywordsdisplayname emtreemedicalindextermsmajorfocus emtreedrugindextermsmajorfocus "
    "emtreemedicalindexterms emtreedrugindexterms de",
    "retracted": "retracted isretracted",
    "references": "references referencedworks citedreferences referenceids refs cr",
    "reference_texts": "referencetexts",
    "references_complete": "referencescomplete",
    "aliases": "aliases",
    "citing": "citing citingid citingdoi citingpaper citingpaperid source sourceid src from "
    "fromid fromnodeid",
    "cited": "cited citedid citeddoi citedpaper citedpaperid target targetid dst to toid tonodeid",
    "context": "context citationcontext sentence",
    "deleted": "deleted",
    "merged_into": "mergedinto mergeintoid",
    "unmerge": "unmerge",
}
ID_FIELDS = ("id", "doi", "arxiv", "accession", "pmid")
DATE_ORDERS = {"day-first": True, "month-first": False}  # each stands for `published`
ROWS_ABOVE_HEADER = 50
METADATA_PREFIX = "metadata."

# Whose habits apply.
Exporter = Literal["springer", "covidence", "zotero", "embase", "perish", "database"] | None

_METADATA = re.compile(r"^metadata(?:\.|$)", re.IGNORECASE)
_GATHERED = ("keywords", "database_id")  # from every column that fits
_FIRST_FILLED = ("authors", "venue", "pages")  # from the first that is not empty in the row
# Only in Web of Science's tables.
_TAGS = frozenset("ar be bn bp ca de dt ea ep is la pi pm pu se vl".split())  # noqa: SIM905
_OF_ZOTERO = {
    "extra": "zoteroextra",
    "number": "reportnumber",
    "type": "genre",
    "place": "publisherplace",
}
_OF_A_CITATION = frozenset(
    {"finer_type", "front_matter", "group_authors", "source_line"}
    | {"issue", "editors", "series", "edition", "number", "genre", "publisher", "publisher_place"}
    | {"isbn", "language", "citation_key"}
)
_TOTALS = ("total", "totals", "grand total", "sum")
_SUM = re.compile(r"(?!(?:19|20)\d\d$)[\d., ]*")
_OF_LINKS = ("citing", "cited", "context", "deleted")
_SAME_FIELD = {"date": "published", "author": "authors", "keyword": "keywords"}


@dataclass(frozen=True)
class Header:
    names: list[str]
    places: dict[str, int]  # by field
    missing: list[str]  # columns that the user named, and that are not here
    lost_end: str | None  # "citing" or "cited", if it seems to list links and lacks that
    further: list[tuple[str, int]]  # more columns for a field that has one
    metadata_asked: list[str] | None  # the columns that the user named for it

    @classmethod
    def of(cls, cells: Sequence[str], columns: Mapping[str, str]) -> "Header":
        names = [cell.strip() for cell in cells]
        place_of = {_folded(name): place for place, name in reversed(list(enumerate(names)))}
        wanted = {"published" if f in DATE_ORDERS else f: name for f, name in columns.items()}
        asked = _columns_in(wanted.pop("metadata"), place_of) if "metadata" in wanted else None
        chosen = {f: place_of[_folded(c)] for f, c in wanted.items() if _folded(c) in place_of}
        free = {name: place for name, place in place_of.items() if place not in chosen.values()}
        free = _renamed(free, place_of)
        usual = {
            field: free[name]
            for field, spellings in NAMES.items()
            for name in reversed(spellings.split())
            if name in free
        }
        places = usual | chosen
        # Among papers, "Source" is where they were found.
        if "title" in places and usual.get("citing", -1) == free.get("source"):
            places = {f: at for f, at in places.items() if f != "citing" or f in chosen}
        ends = [end for end in ("citing", "cited") if end not in places]
        is_half = len(ends) == 1 and places.keys() <= {"id", "doi", *_OF_LINKS}
        lost_end = ends[0] if is_half and len(places) > 1 and not chosen else None
        if not ends:
            places = {field: places[field] for field in _OF_LINKS if field in places}
        else:
            places = {field: at for field, at in places.items() if field not in ("citing", "cited")}
        absent = [field for field in wanted if field not in chosen]
        if "citing" in places or "title" in places:  # the rest may be meant for another table
            absent = [field for field in absent if (field in _OF_LINKS) == ("citing" in places)]
        further = [
            (field, free[name])
            for field in (*_GATHERED, *_FIRST_FILLED)
            if field in places and field not in chosen
            for name in NAMES[field].split()
            if free.get(name, places[field]) != places[field]
        ]
        missing = [wanted[field] for field in absent]
        missing += [name for name in asked or () if _folded(name) not in place_of and ends]
        return cls(names, places, missing, lost_end, further, asked)

    @property
    def used(self) -> set[int]:
        further = (place for _, place in self.further)
        return {*self.places.values(), *further, *self.metadata.values()}

    @cached_property
    def metadata(self) -> dict[str, int]:
        """Its columns by field. Every reader sees it, so no other column is kept unasked."""
        if self.lists_links or self.metadata_asked == []:
            return {}
        asked = {*map(_folded, self.metadata_asked or ())}
        return {
            _METADATA.sub("", name) or name: at
            for at, name in enumerate(self.names)
            if _METADATA.match(name) or _folded(name) in asked
        }

    @property
    def unread(self) -> list[str]:
        used = self.used
        return [name for at, name in enumerate(self.names) if name and at not in used]

    @property
    def exporter(self) -> Exporter:
        if self.has("itemdoi") and self.has("itemtitle"):
            return "springer"
        if self.has("itemtype") and self.has("key"):
            return "zotero"
        if self.has("pui") or self.has("medlinepmid"):
            return "embase"
        if self.has("cites") and self.has("source"):
            return "perish"
        if self.has("publishedyear") and not self.has("year"):
            return "covidence"
        return "database" if self.places.keys() & {"accession", "pmid", "database_id"} else None

    @property
    def likeness(self) -> tuple[int, bool]:
        """Of a file's first rows, the header is the one for which this is highest."""
        return len(self.places), sum(map(bool, self.names)) > 1

    def has(self, name: str) -> bool:
        return name in map(_folded, self.names)

    @property
    def lists_links(self) -> bool:
        return "citing" in self.places

    @property
    def is_usable(self) -> bool:
        enough = {"citing", "context", "title", "abstract", *ID_FIELDS}
        return not enough.isdisjoint(self.places)

    def aligned(self, cells: list[Any]) -> list[Any]:
        """Scopus gives a row a cell for each funding text that it has, whatever its header says."""
        if not (after := self._after_funding):
            return cells
        names, surpluses = list(map(_folded, self.names)), set()
        for name, form in (("eid", r"2-s2\.0-\d+"), ("source", "Scopus")):
            places = [at for at, cell in enumerate(cells) if re.fullmatch(form, str(cell).strip())]
            if places and name in names[after:]:
                surpluses.add(places[-1] - names.index(name))
        if len(surpluses) != 1 or after + (surplus := surpluses.pop()) <= 0:
            return cells
        return cells[: after + min(surplus, 0)] + [""] * -surplus + cells[after + surplus :]

    @cached_property
    def _after_funding(self) -> int:
        places = (at for at, name in enumerate(self.names, 1) if "fundingtext" in _folded(name))
        return max(places, default=0)

    def pick(self, cells: Sequence[Any]) -> dict[str, Any]:
        if _is_total(cells):
            return {}
        picked = {field: cells[place] for field, place in self.places.items() if place < len(cells)}
        picked |= {field: [picked[field]] for field in _GATHERED if field in picked}
        for field, place in self.further:
            if field in _GATHERED and place < len(cells):
                picked.setdefault(field, []).append(cells[place])
            elif place < len(cells) and picked.get(field) in (None, "", " "):
                picked[field] = cells[place]
        if self.metadata:
            picked["metadata"] = {
                n: cells[at] for n, at in self.metadata.items() if at < len(cells)
            }
        return picked


def _renamed(free: dict[str, int], held: Container[str]) -> dict[str, int]:
    """The columns under their usual names, where the others show that a name means more or less."""
    names: dict[str, str] = {}
    if "pt" not in held:
        names |= dict.fromkeys(_TAGS, "")
    elif "ut" in held:  # Web of Science
        names["id"] = "keywordsplus"
    if "itemtype" in held and "key" in held:
        names |= _OF_ZOTERO
    elif "citationkey" in held:  # elsewhere a number may count the rows
        names["number"] = "reportnumber"
    elif "volume" in held and "issue" not in held:  # Google Scholar
        names["number"] = "issue"
    if "journalbook" in held:  # PubMed
        names["citation"] = "sourceline"
    elif "pui" in held:  # Embase
        names["source"] = "sourceline"
    elif "journal" not in held and ("cites" in held or "centralid" in held):
        names["source"] = "journal"  # Publish or Perish, and Cochrane
    return {names.get(name, name): place for name, place in free.items()}


def checked_columns(columns: Mapping[str, str]) -> dict[str, str]:
    given = {field.strip().lower(): column for field, column in columns.items()}
    checked = {_SAME_FIELD.get(field, field): column for field, column in given.items()}
    known = [*NAMES, *DATE_ORDERS, "metadata"]
    for field in checked.keys() - known:
        raise P2VError(f"A column cannot be read as {field!r}. The fields are: {', '.join(known)}.")
    return checked


def told_day_first(columns: Mapping[str, str]) -> bool | None:
    return next((first for name, first in DATE_ORDERS.items() if name in columns), None)


def flag_to_keep(unread: Iterable[str]) -> str:
    """
    >>> flag_to_keep(["shelf", "Cost, net"])
    "To keep any as metadata, which every reader sees: --column 'metadata=shelf,Cost  net'"
    """
    names = ",".join(name.replace(",", " ") for name in dict.fromkeys(unread))
    flag = shlex.quote(f"metadata={names}")
    return f"To keep any as metadata, which every reader sees: --column {flag}"


def _columns_in(listed: str, known: Container[str]) -> list[str]:
    """Commas separate them, unless it is one column's name."""
    names = [listed] if _folded(listed) in known else listed.split(",")
    return [name.strip() for name in names if name.strip()]


def is_usual_name(column: str) -> bool:
    """Of a field that a user's own column must not be taken for."""
    names = (spellings for field, spellings in NAMES.items() if field not in _OF_A_CITATION)
    return any(_folded(column) in spellings.split() for spellings in names)


def _is_total(cells: Sequence[Any]) -> bool:
    """A row of sums under the table. A paper called "Total" has other text, or a year."""
    if not cells or not isinstance(cells[0], str) or cells[0].strip(" :").lower() not in _TOTALS:
        return False
    return all(_SUM.fullmatch(str(cell or "")) for cell in cells[1:])


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name
