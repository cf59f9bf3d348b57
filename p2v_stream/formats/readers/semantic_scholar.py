"""Semantic Scholar: replies of its Graph API, and lines of its data sets."""

from collections.abc import Iterator

from p2v_stream.events.ids import arxiv_id
from p2v_stream.events.public_ids import doi_in
from p2v_stream.events.schema import InvalidEvent
from p2v_stream.formats.fields.paper import author, labels_of, pages_of, paper, type_of
from p2v_stream.formats.fields.plain_text import one_line
from p2v_stream.formats.fields.references import written_out
from p2v_stream.formats.format import JsonFormat
from p2v_stream.formats.raw_event import Fields, lenient

AUTHORS_LISTED = 500  # a list of just this length may have been cut

_MARKS = frozenset({"paperId", "corpusid", "citedPaper", "citingPaper", "citingcorpusid"})


def _recognises(record: Fields) -> bool:
    return "id" not in record and "citing" not in record


def _convert(record: Fields) -> Iterator[Fields]:
    if "citingcorpusid" in record:
        yield from _citations(record)
    elif listed := record.get("citedPaper") or record.get("citingPaper"):
        # Such a page does not say whose references or citations it lists, so it gives no links.
        yield from lenient(_convert)(listed) if _id(listed) else []
    elif not (id := _id(record)):
        raise InvalidEvent("a Semantic Scholar paper needs a paperId")
    else:
        yield _paper(record)
        citers = list(filter(_id, record.get("citations") or []))
        nested = [*filter(_id, record.get("references") or []), *citers]
        yield from (_paper(other) for other in nested if other.get("title"))
        yield from ({"citing": _id(citer), "cited": id} for citer in citers)


def _id(record: Fields) -> str | None:
    return record.get("paperId") or _corpus_id(record.get("corpusid"))


def _corpus_id(number: object) -> str | None:
    return f"CorpusId:{number}" if number else None


def _paper(record: Fields) -> Fields:
    given = {key.lower(): value for key, value in record.items()}  # as the data sets spell them
    others, people = given.get("externalids") or {}, given.get("authors") or []
    journal, cited = given.get("journal") or {}, given.get("references") or []
    return paper(
        _id(record),
        title=one_line(given.get("title")),
        abstract=one_line(given.get("abstract")),
        authors=[author(person.get("name"), person.get("authorId")) for person in people],
        authors_truncated=len(people) == AUTHORS_LISTED,
        type=type_of(None, *labels_of(given.get("publicationtypes"))),
        published=given.get("publicationdate") or given.get("year"),
        venue=given.get("venue") or journal.get("name"),
        volume=one_line(journal.get("volume")),
        pages=pages_of(journal.get("pages")),
        keywords=labels_of(given.get("fieldsofstudy"))
        + labels_of(given.get("s2fieldsofstudy"), "category"),
        references=list(map(_id, cited)),
        reference_texts=[_written(one) for one in cited if not _id(one) and one.get("title")],
        aliases=[
            doi_in(others.get("DOI")),
            arxiv_id(others.get("ArXiv")),
            _corpus_id(record.get("corpusId") or others.get("CorpusId")),
        ],
    )


def _written(cited: Fields) -> str:
    first = (cited.get("authors") or [{}])[0].get("name")
    return written_out(authors=first, **{k: cited.get(k) for k in ("title", "venue", "year")})


def _citations(record: Fields) -> Iterator[Fields]:
    ends = {end: _corpus_id(record.get(f"{end}corpusid")) for end in ("citing", "cited")}
    sentences = [ends | {"context": said} for said in record.get("contexts") or []]
    if all(ends.values()):
        yield from sentences or [ends]


FORMAT = JsonFormat("semantic-scholar", _MARKS, _recognises, _convert, pages=("data",))
