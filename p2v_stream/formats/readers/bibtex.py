"""BibTeX and BibLaTeX, parsed an entry at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.public_ids import arxiv_id_within, database_ids_in, doi_in, linked_id
from p2v_stream.events.tex import without_tex
from p2v_stream.formats.author_lists import names_on_line
from p2v_stream.formats.bibtex_syntax import (
    Bibliography,
    Entry,
    ParentToCome,
    is_one_group,
    parted_names,
)
from p2v_stream.formats.blocks import blocks, converted_block
from p2v_stream.formats.dates import loose_date, year_in
from p2v_stream.formats.fields import identified, keywords_in, pages_of, pubmed_ids, titled
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.input_file import DamagedFile, InputFile
from p2v_stream.formats.plain_text import without_markup
from p2v_stream.formats.raw_event import Fields, RawEvent
from p2v_stream.formats.reference_lists import references_in

_START = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution")
_KEYWORDS = ("author_keywords", "keywords", "keyword", "keywords-plus", "mesh")
_PAGES = ("pages", "article-number", "art_number", "articleno", "eid")
_MAY_NAME_PREPRINT = ("arxivid", "arxiv", "volume", "eid", "howpublished", "note")
_READ = frozenset(
    {"author", "title", "subtitle", "abstract", "year", "month", "day", "date", "early access date"}
    | {"doi", "url", "eprint", "pmid", "unique-id", "references", "cited-references"}
    | {*_VENUES, *_KEYWORDS, *_PAGES, *_MAY_NAME_PREPRINT}
)
_NAME_PARTS = ("given", "prefix", "family", "suffix")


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


def _paper(entry: Entry, fields: dict[str, str], by_key: bool) -> Fields:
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
    return identified(
        [key, *public],
        [name for one in _written_names(fields.get("author", "")) for name in _names(one)],
        further_ids=[*named, *database_ids_in(numbers), *pubmed_ids(first("pmid"))],
        is_own_id=bool(key),
        kind=entry.kind,
        title=titled(first("title"), first("subtitle")),
        abstract=first("abstract"),
        published=_date(fields),
        written_date=first("year", "date"),
        venue=first(*_VENUES),
        volume="" if arxiv_id_within(first("volume")) else first("volume"),
        pages="" if arxiv_id_within(first(*_PAGES)) else pages_of(first(*_PAGES)),
        keywords=[word for name in _KEYWORDS for word in keywords_in(first(name))],
        reference_texts=_references(fields),
    )


def _written_names(text: str) -> list[str]:
    names = parted_names(" ".join(_bare(text, ",").split()))
    return [name for name in names if name not in ("{[}Anonymous]", "[Anonymous]")]


def _names(written: str) -> list[str]:
    if parts := dict(re.findall(r"(?:^|,)\s*(given|prefix|family|suffix)\s*=([^,]*)", written)):
        return [_plain(" ".join(parts.get(part, "") for part in _NAME_PARTS))]  # as BibLaTeX may
    return [_plain(written)] if is_one_group(written) else names_on_line(_plain(written))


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
    return without_markup(without_tex(text))


def _verbatim(text: str) -> str:
    """For ids, in which "--" and "~" mean themselves."""
    for macro, sign in (("textless", "<"), ("textgreater", ">"), ("textunderscore", "_")):
        text = re.sub(rf"\\{macro} ?", sign, text)
    return re.sub(r"\\url\b|[\\{}]", "", text)


FORMAT = FileFormat(
    "bibtex", (".bib", ".bibtex"), lambda source: bool(_START.search(source.head)), _read
)
