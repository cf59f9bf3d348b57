"""PubMed's XML: replies of E-utilities, and its baseline and update files."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from p2v_stream.events.public_ids import PMID, doi_in, public_ids_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.dates import loose_date, year_in
from p2v_stream.formats.fields.paper import (
    dropped,
    group,
    identified,
    isbns_in,
    pages_of,
    parted,
    pubmed_ids,
    pubmed_status,
)
from p2v_stream.formats.fields.plain_text import one_line, without_markup
from p2v_stream.formats.files.input_file import InputFile
from p2v_stream.formats.format import FileFormat
from p2v_stream.formats.raw_event import Fields, RawEvent, converted
from p2v_stream.formats.syntax.xml_records import XmlRecord, xml_records

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_RECORDS = frozenset({"PubmedArticle", "PubmedBookArticle", "DeleteCitation", "DeleteDocument"})
_OPENING = re.compile(r"<(?:PubmedArticle(?:Set)?|PubmedBookArticle(?:Set)?|BookDocumentSet)[\s>]")


def _read(source: InputFile) -> Iterator[RawEvent]:
    for place, element in xml_records(source, _RECORDS):
        yield from _found(place, element)


def _found(place: str, element: "Element") -> Iterator[RawEvent]:
    if not element.tag.startswith("Delete"):
        yield from converted(place, _paper, XmlRecord(element))
        return
    for number in _texts(element, "PMID"):
        yield from converted(place, lambda id: [dropped(id)], PMID + number)


def _paper(record: XmlRecord) -> Iterator[Fields]:
    """A chapter or a book has the same fields as an article, in other places."""
    whole = record.element
    if not (pmids := pubmed_ids(_text(whole, "*/PMID"))):
        raise InvalidEvent("it has no PMID")
    article = next(whole.iterfind("MedlineCitation/Article"), next(whole.iterfind("*"), whole))
    located = [e for e in article.iterfind("ELocationID") if e.get("ValidYN") != "N"]
    elsewhere = {e.get("EIdType"): _text(e, ".") for e in located}
    doi = _text(whole, "*/ArticleIdList/ArticleId[@IdType='doi']") or elsewhere.get("doi")
    title, book = _text(article, "ArticleTitle", "VernacularTitle"), "Book/BookTitle"
    parts = article.findall("Abstract/AbstractText")
    pages = _text(article, "Pagination/MedlinePgn", "Pagination/StartPage")
    lists = article.findall("AuthorList") or ([] if title else article.findall("Book/AuthorList"))
    authors = [one for one in lists if one.get("Type") != "editors"]
    yield identified(
        [doi_in(doi), *pmids],
        _people(authors),
        authors_truncated=any(one.get("CompleteYN") == "N" for one in authors),
        **_status(whole, article),
        source_record=pmids[1],
        title=without_markup(title or _text(article, book)),
        abstract=" ".join(map(_section, parts or whole.findall("*/OtherAbstract[1]/AbstractText"))),
        published=_date(article),
        written_date=_text(article, "Journal/JournalIssue/PubDate"),
        venue=_text(article, "Journal/Title", "Journal/ISOAbbreviation", *[book] * bool(title)),
        volume=_text(article, "Journal/JournalIssue/Volume"),
        pages=pages_of(pages or ((pii := elsewhere.get("pii", "")).isdecimal() and pii)),
        issue=_text(article, "Journal/JournalIssue/Issue"),
        editors=_people(article.findall(".//AuthorList[@Type='editors']")),
        series=_text(article, "Book/CollectionTitle"),
        edition=_text(article, "Book/Edition"),
        publisher=_text(article, "Book/Publisher/PublisherName"),
        publisher_place=_text(article, "Book/Publisher/PublisherLocation"),
        isbn=isbns_in("; ".join(_texts(article, "Book/Isbn"))),
        language=_text(article, "Language"),
        keywords=_texts(whole, "*/MeshHeadingList/*/DescriptorName", "*/KeywordList/Keyword"),
        reference_texts=list(map(_reference, whole.iter("Reference"))),
    )


def _status(whole: "Element", article: "Element") -> Fields:
    listed = whole.iterfind("*/CommentsCorrectionsList/CommentsCorrections")
    related = ((one.get("RefType", ""), _text(one, "PMID")) for one in listed)
    status = pubmed_status(_texts(article, "PublicationTypeList/PublicationType"), related)
    if article.find("Book") is not None:
        return status | {"type": "chapter" if _text(article, "ArticleTitle") else "book"}
    return status


def _people(lists: list["Element"]) -> list[Fields]:
    people = [p for one in lists for p in one.iterfind("Author") if p.get("ValidYN") != "N"]
    return [*filter(None, map(_author, people))]


def _author(person: "Element") -> Fields:
    parts = [("LastName",), ("ForeName", "Initials"), ("Suffix",)]
    name = parted(*(_text(person, *paths) for paths in parts))
    return name or group(_text(person, "CollectiveName"))


def _section(part: "Element") -> str:
    label, text = part.get("Label", ""), without_markup(_text(part, "."))
    return f"{label}: {text}" if label not in ("", "UNLABELLED") else text


def _date(article: "Element") -> str | None:
    """The issue's date, or the day that it went online where that only adds precision."""
    dates: list[str] = []
    for path in ("Journal/JournalIssue/PubDate", "Book/PubDate", "ArticleDate"):
        year, month, day = (_text(article, f"{path}/{part}") for part in ("Year", "Month", "Day"))
        text = _text(article, f"{path}/MedlineDate")
        text = text or ("-" if month.isdecimal() else " ").join(filter(None, [year, month, day]))
        dates += filter(None, [loose_date(text, year_in(text))])
    return max((date for date in dates if date.startswith(dates[0])), key=len, default=None)


def _reference(reference: "Element") -> str:
    """The text, with the ids that PubMed has found for it."""
    text = _text(reference, "Citation")
    doi = doi_in(_text(reference, "ArticleIdList/ArticleId[@IdType='doi']"))
    pmid = pubmed_ids(_text(reference, "ArticleIdList/ArticleId[@IdType='pubmed']"))[1:]
    held = public_ids_in(text)
    return " ".join([text, *(id for id in (doi, *pmid) if id and id not in held)]).strip()


def _texts(element: "Element", *paths: str) -> list[str]:
    found = (one for path in paths for one in element.iterfind(path))
    return list(filter(None, (one_line("".join(one.itertext())) for one in found)))


def _text(element: "Element", *paths: str) -> str:
    return next(iter(_texts(element, *paths)), "")


def _recognises(source: InputFile) -> bool:
    return source.head.lstrip().startswith("<") and bool(_OPENING.search(source.head))


FORMAT = FileFormat("pubmed-xml", (), _recognises, _read, vagueness=0)
