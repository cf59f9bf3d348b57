"""Which column holds which field."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from p2v_stream.errors import P2VError

# For each field, its columns' usual names without case or punctuation. The first found is taken.
NAMES = {
    "id": "id paperid workid articleid documentid openalexid identifier",
    "doi": "doi di dois articledoi doilink doiurl",
    "arxiv": "arxiv arxivid",
    "accession": "eid utuniquewosid utuniqueid ut pmid pubmedid",
    "url": "url link",
    "title": "title articletitle documenttitle papertitle itemtitle displayname ti",
    "abstract": "abstract abstractnote summary ab",
    "authors": "authorfullnames authors author authornames authorshipsauthordisplayname "
    "creators af au",
    "published": "published date publicationdate publisheddate datepublished pubdate pd",
    "year": "year publicationyear pubyear yearpublished py",
    "venue": "venue journal sourcetitle publicationtitle journaltitle journalbook booktitle "
    "primarylocationsourcedisplayname conference so",
    "references": "references referencedworks citedreferences referenceids refs cr",
    "aliases": "aliases",
    "citing": "citing citingid citingdoi citingpaper citingpaperid source sourceid src from "
    "fromid fromnodeid",
    "cited": "cited citedid citeddoi citedpaper citedpaperid target targetid dst to toid tonodeid",
    "context": "context citationcontext sentence",
    "deleted": "deleted",
    "merged_into": "mergedinto",
}
DATE_ORDERS = {"day-first": True, "month-first": False}  # each stands for `published`

_OF_LINKS = ("citing", "cited", "context", "deleted")
_SAME_FIELD = {"date": "published", "author": "authors"}


@dataclass(frozen=True)
class Header:
    names: list[str]
    places: dict[str, int]  # by field
    missing: list[str]  # columns that the user named, and that are not here
    lost_end: str | None  # "citing" or "cited", if it seems to list links and lacks that

    @classmethod
    def of(cls, cells: Sequence[str], columns: Mapping[str, str]) -> "Header":
        names = [cell.strip() for cell in cells]
        place_of = {_folded(name): place for place, name in reversed(list(enumerate(names)))}
        wanted = {"published" if f in DATE_ORDERS else f: name for f, name in columns.items()}
        chosen = {f: place_of[_folded(c)] for f, c in wanted.items() if _folded(c) in place_of}
        free = {name: place for name, place in place_of.items() if place not in chosen.values()}
        if "pt" in place_of and "ut" in place_of:
            free.pop("id", None)  # in Web of Science, that column holds keywords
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
        return cls(names, places, [wanted[field] for field in absent], lost_end)

    @property
    def lists_links(self) -> bool:
        return "citing" in self.places

    @property
    def is_usable(self) -> bool:
        enough = {"citing", "id", "doi", "arxiv", "accession", "title", "abstract", "context"}
        return not enough.isdisjoint(self.places)

    def pick(self, cells: Sequence[Any]) -> dict[str, Any]:
        return {field: cells[place] for field, place in self.places.items() if place < len(cells)}


def checked_columns(columns: Mapping[str, str]) -> dict[str, str]:
    given = {field.strip().lower(): column for field, column in columns.items()}
    checked = {_SAME_FIELD.get(field, field): column for field, column in given.items()}
    for field in checked.keys() - NAMES.keys() - DATE_ORDERS.keys():
        fields = ", ".join([*NAMES, *DATE_ORDERS])
        raise P2VError(f"A column cannot be read as {field!r}. The fields are: {fields}.")
    return checked


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name
