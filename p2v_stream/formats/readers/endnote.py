"""EndNote's tagged text (.enw). It has the fields of RIS under other names, and is read as RIS."""

import re
from collections.abc import Iterable, Iterator

from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.readers.ris import paper_of
from p2v_stream.formats.syntax.blocks import read_blocks
from p2v_stream.formats.syntax.tagged import RecordStarts, TaggedRecord

# RIS's tag, EndNote's, and the paths in EndNote's XML.
FIELDS = (
    ("TY", "%0", ""),
    ("AU", "%A", "contributors/authors/author"),
    ("A2", "%E", "contributors/secondary-authors/author"),
    ("A3", "%Y", "contributors/tertiary-authors/author"),
    ("TI", "%T", "titles/title"),
    ("T2", "%B", "titles/secondary-title"),
    ("JF", "%J", "periodical/full-title"),
    ("JA", "%O", "periodical/abbr-1"),
    ("T3", "%S", "titles/tertiary-title"),
    ("AB", "%X", "abstract"),
    ("KW", "%K", "keywords/keyword"),
    ("PY", "%D", "dates/year"),
    ("DA", "%8", "dates/pub-dates/date"),
    ("VL", "%V", "volume"),
    ("IS", "%N", "number"),
    ("CP", "", "issue"),
    ("SP", "%P", "pages"),
    ("C7", "%]", "custom7"),
    ("C5", "%#", "custom5"),
    ("ET", "%7", "edition"),
    ("M3", "%9", "work-type"),
    ("PB", "%I", "publisher"),
    ("CY", "%C", "pub-location"),
    ("SN", "%@", "isbn"),
    ("LA", "%G", "language"),
    ("ID", "%F", "label"),
    ("DO", "%R", "electronic-resource-num"),
    ("UR", "%U", "urls/related-urls/url urls/web-urls/url"),
    ("AN", "%M", "accession-num"),
    ("DB", "%~", "remote-database-name"),
    ("DP", "%W", "remote-database-provider"),
    ("N1", "%Z", "notes"),
)
# Where EndNote's word for a type means something else to others, and its numbers for types.
_TYPES = {"conference proceedings": "CONF", "electronic article": "JOUR", "electronic book": "BOOK"}
_TYPES |= {"electronic book section": "CHAP", "unpublished work": "UNPB", "encyclopedia": "ENCYC"}
_TYPES |= {"government document": "RPRT", "online database": "DBASE", "dictionary": "DICT"}
_TYPES |= {"17": "JOUR", "6": "BOOK", "5": "CHAP", "10": "CONF", "32": "THES", "27": "RPRT"}
_TAG = re.compile(r"^[ \t]*(%\S)(?:[ \t\xa0]|$)", re.MULTILINE)
_AS_RIS = {tag: ris for ris, tag, _ in FIELDS}


def papers_of(fields: Iterable[tuple[str, str]]) -> Iterator[Fields]:
    """`fields` have RIS's tags."""
    named = ((tag, _TYPES.get(text.lower(), text) if tag == "TY" else text) for tag, text in fields)
    yield paper_of(TaggedRecord(named))


def _convert(text: str) -> Iterator[Fields]:
    fields = TaggedRecord.parse(text, _TAG).fields
    return papers_of((_AS_RIS[tag], value) for tag, value in fields if tag in _AS_RIS)


def _recognises(source: InputFile) -> bool:
    tags = {*_TAG.findall(source.head)}
    return "%T" in tags and not tags.isdisjoint({"%0", "%A"})


def _read(source: InputFile) -> Iterator[RawEvent]:
    return read_blocks(source, RecordStarts(_TAG, ("%0",), "%T", "%A"), _convert)


FORMAT = FileFormat("endnote", (".enw",), _recognises, _read)
