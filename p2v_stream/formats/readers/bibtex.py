"""BibTeX and BibLaTeX, parsed an entry at a time."""

import re
import string
from collections.abc import Iterator
from contextlib import suppress

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.public_ids import arxiv_id_within, database_ids_in, doi_in, linked_id
from p2v_stream.events.tex import without_tex
from p2v_stream.formats.bibliography.latex import with_signs
from p2v_stream.formats.fields.authors import names_on_line
from p2v_stream.formats.fields.dates import loose_date, year_in
from p2v_stream.formats.fields.paper import (
    group,
    identified,
    isbns_in,
    keywords_in,
    pages_of,
    parted,
    pubmed_ids,
    says_retracted,
    titled,
    type_of,
)
from p2v_stream.formats.fields.plain_text import without_markup
from p2v_stream.formats.fields.references import references_in
from p2v_stream.formats.files.input_file import DamagedFile, InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.syntax.bibtex import (
    GENRES,
    Bibliography,
    BibtexEntry,
    ParentToCome,
    is_one_group,
    parted_names,
)
from p2v_stream.formats.syntax.blocks import blocks, converted_block

_START = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution")
_PUBLISHERS = ("school", "institution", "publisher", "organization")
_KEYWORDS = ("author_keywords", "keywords", "keyword", "keywords-plus", "mesh")
_PAGES = ("pages", "article-number", "art_number", "articleno", "eid")
_MAY_NAME_PREPRINT = ("arxivid", "arxiv", "volume", "eid", "howpublished", "note")
_READ = frozenset(
    {"author", "title", "subtitle", "abstract", "year", "month", "day", "date", "early access date"}
    | {"doi", "url", "eprint", "pmid", "unique-id", "references", "cited-references"}
    | {"editor", "number", "issue", "series", "edition", "isbn", "language", "langid", "type"}
    | {"document_type", "address", "location", *_PUBLISHERS}
    | {*_VENUES, *_KEYWORDS, *_PAGES, *_MAY_NAME_PREPRINT}
)
_IN_ISSUES = ("article-journal", "paper-conference", "erratum", "front-matter")
_NAME_PART = re.compile(r"(?:^|,)\s*(given|prefix|family|suffix)\s*=([^,]*)")  # of BibLaTeX
_SMALL = f"{string.ascii_lowercase} "
_BRACED_SURNAME = re.compile(r"([^,]+?) ((?:[a-z]+ )*\{(?!\\).+\})")


def _read(source: InputFile) -> Iterator[RawEvent]:
    """From an entry whose parent comes later on, all wait for the end, to stay in order."""
    file, by_key = Bibliography(_READ), source.columns.get("id", "").lower() == "key"

    def convert(text: str) -> Iterator[Fields]:
        for entry in file.entries(text):
            yield _paper(entry, file.inherited(entry), by_key)

    waiting: list[tuple[str, str, list[RawEvent] | None]] = []
    damage = None
    try:
        for place, text in blocks(source, _START.match):
            found = None
            with suppress(ParentToCome):
                found = converted_block(place, convert, text)
            if found is None or waiting:
                waiting.append((place, text if found is None else "", found))
            else:
                yield from found
    except DamagedFile as error:
        damage = error
    file.is_complete = True
    for place, text, found in waiting:
        yield from converted_block(place, convert, text) if found is None else found
    if damage:
        raise damage


def _paper(entry: BibtexEntry, fields: dict[str, str], by_key: bool) -> Fields:
    """`fields` include those that it inherits."""
    key = entry.key if by_key else None

    def first(*names: str) -> str:
        return _plain(next(filter(None, map(fields.get, names)), ""))

    doi = doi_in(_verbatim(fields.get("doi", ""))) or linked_id(_verbatim(fields.get("url", "")))
    numbers = " ".join(_verbatim(fields.get(name, "")) for name in ("unique-id", "url"))
    # A note on an article may name any preprint, but one on a record with no venue names its own.
    notes = _MAY_NAME_PREPRINT[: -1 if first(*_VENUES) else None]
    named = (arxiv_id(text) or arxiv_id_within(text) for text in map(fields.get, notes) if text)
    public = [doi, arxiv_id(_verbatim(fields.get("eprint", "")))]
    has_genre = (type := type_of(entry.kind)) in ("thesis", "report")
    if not has_genre:
        type = _finer_type(type, first("document_type", "type"), is_on_arxiv=bool(public[1]))
    has_issues = (first("journal", "journaltitle") and not has_genre) or type in _IN_ISSUES
    how = first("note" if entry.kind == "unpublished" else "howpublished")
    how = how.removesuffix("Retracted").removesuffix(". ")
    is_wrapped = is_one_group(fields.get("year", ""))
    editors = _bare(fields.get("editor", "")) if is_wrapped else fields.get("editor", "")
    is_link = "://" in how or arxiv_id_within(how)
    link = re.search(r"https?://\S+", _verbatim(fields.get("howpublished", "")))
    return identified(
        [key, *public],
        _people(fields.get("author", "")),
        further_ids=[*named, *database_ids_in(numbers), *pubmed_ids(first("pmid"))],
        is_own_id=bool(key),
        type=type,
        title=titled(first("title"), first("subtitle")),
        retracted=says_retracted(first("note").rpartition(". ")[2], first("type")),
        abstract=first("abstract"),
        published=_date(fields),
        written_date=first("year", "date"),
        venue=first(*_VENUES) or ("" if is_link else how),
        volume="" if arxiv_id_within(first("volume")) else first("volume"),
        pages="" if arxiv_id_within(first(*_PAGES)) else pages_of(first(*_PAGES)),
        issue=first(*["number"] * bool(has_issues), "issue"),
        number="" if has_issues else first("number"),
        genre=_genre(entry.kind, first("type") if has_genre else ""),
        editors=_people(editors),
        series=first("series"),
        edition=first("edition"),
        publisher=first(*_PUBLISHERS) if has_genre else first("publisher", *_PUBLISHERS),
        publisher_place=first("address", "location"),
        isbn=isbns_in(first("isbn")),
        url=_verbatim(fields.get("url", "")).strip() or (link and link[0]),
        language=first("langid", "language"),
        citation_key=entry.key.strip(),
        keywords=[word for name in _KEYWORDS for word in keywords_in(first(name))],
        reference_texts=_references(fields),
    )


def _finer_type(type: str | None, said: str, is_on_arxiv: bool) -> str | None:
    """Scopus gives the true type in a field. Web of Science's says only where a paper was read."""
    if type == "document" and is_on_arxiv:
        return "preprint"
    return type_of(type, said.removesuffix("Proceedings Paper"))


def _genre(kind: str, written: str) -> str:
    """BibLaTeX's `type` may be a key, such as phdthesis."""
    key = {"mathesis": "mastersthesis"}.get(written, written or kind)
    return GENRES.get(key, "" if written == "techreport" else written)


def _people(text: str) -> list[Fields]:
    names = parted_names(" ".join(_bare(text, ",").split()))
    return [one for name in names for one in _names(name) if one]


def _names(written: str) -> list[Fields]:
    if parts := {part: _plain(text) for part, text in _NAME_PART.findall(written)}:
        family = f"{parts.get('prefix', '')} {parts.get('family', '')}"
        return [parted(family, parts.get("given"), parts.get("suffix"))]
    if is_one_group(written):
        return [group(_plain(written))]
    if (match := _BRACED_SURNAME.fullmatch(written)) and is_one_group(match[2].lstrip(_SMALL)):
        return [parted(_plain(match[2]), _plain(match[1]))]
    return names_on_line(_plain(written))


def _bare(text: str, mark: str = "") -> str:
    """Without the second pair of braces that Web of Science puts around each field.

    With `mark`, only a list that has it on both sides of an "and" loses them.
    """
    is_list = not mark or all(mark in name for name in [*text.split(" and "), ""][:2])
    return text[1:-1] if is_list and is_one_group(text) else text


def _references(fields: dict[str, str]) -> list[str]:
    lines = _bare(fields.get("cited-references", "")).splitlines()
    cited = [_verbatim(line).strip().removesuffix(".") for line in lines]
    return cited + list(map(_plain, references_in(_bare(fields.get("references", "")))))


def _date(fields: dict[str, str]) -> str | None:
    date, month, day = (_plain(fields.get(name, "")) for name in ("date", "month", "day"))
    if not (year := year_in(fields.get("year", "")) or year_in(date)):
        date = date or _plain(fields.get("early access date", ""))
    elif not date:
        date = "-".join(filter(None, [year, month, day])) if month.isdigit() else f"{day} {month}"
    # BibLaTeX writes a range with a slash.
    return loose_date(date if date[4:5] == "/" and len(date) != 9 else date.split("/")[0], year)


def _plain(text: str) -> str:
    """Markup goes last, as Zotero writes its tags in TeX."""
    return without_markup(without_tex(with_signs(text)))


def _verbatim(text: str) -> str:
    """For ids, in which "--" and "~" mean themselves."""
    for macro, sign in (("textless", "<"), ("textgreater", ">"), ("textunderscore", "_")):
        text = re.sub(rf"\\{macro} ?", sign, text)
    return re.sub(r"\\url\b|[\\{}]", "", text)


FORMAT = FileFormat(
    "bibtex", (".bib", ".bibtex"), lambda source: bool(_START.search(source.head)), _read
)
