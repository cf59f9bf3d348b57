"""The events that producers send, and how a message becomes one."""

import datetime
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Annotated, Any, Literal, cast, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from p2v_stream.errors import P2VError, explain
from p2v_stream.events.csl import full_name, work_type
from p2v_stream.events.embedding import checked_embedding
from p2v_stream.events.ids import canonical_id, preprint_of
from p2v_stream.events.languages import language_tag
from p2v_stream.events.metadata import Metadata, Value, checked_metadata
from p2v_stream.events.omissions import Omissions, read_leniently
from p2v_stream.events.remembered import Remembered

MAX_EVENT_BYTES = 8 << 20
MAX_ID_LENGTH = 512
MOST_ITEMS, MOST_AUTHORS, MOST_ALIASES = 100_000, 50_000, 1000  # in one list

ET_AL = frozenset({"et al.", "et al", "others"})  # as the last of a list of names

_DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[T ]\d\d?:.*)?)?)?", re.ASCII)

Fault = Literal["json", "size", "field"]


class InvalidEvent(P2VError):
    """A message or line that is not an event."""

    def __init__(self, reason: str, kind: Fault = "field") -> None:
        super().__init__(reason)
        self.kind = kind


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _as_text(value: object) -> str:
    """Text, or a whole number as text. Tables often turn 12 into 12.0."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode().decode()  # refuses half a character
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    raise ValueError("must be a string or a whole number")


def _id(value: object) -> str:
    text = _as_text(value)
    if len(text) <= MAX_ID_LENGTH:
        text = canonical_id(text)  # first, as it undoes a URL's escapes
    if not text or text.isspace():
        raise ValueError("must not be empty")
    if len(text) > MAX_ID_LENGTH:
        raise ValueError(f"is longer than {MAX_ID_LENGTH} characters")
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


_remembered_id = Remembered(_id, 1 << 16, MAX_ID_LENGTH).__getitem__


def _one_id(value: object) -> str:
    return _remembered_id(value) if type(value) is str else _id(value)


def _listed(values: object, most: int, items: str) -> Sequence[Any]:
    if not isinstance(values, list | tuple):
        raise ValueError(f"must be a list of {items}")
    if len(values) > most:
        raise ValueError(f"{len(values):,} is past the limit of {most:,}")
    return values


def _ids(given: object, most: int = MOST_ITEMS) -> list[str]:
    values = () if _is_blank(given) else _listed(given, most, "ids")
    if {*map(type, values)} <= {str}:  # as most are, and then the work for each stays inside C
        return list(dict.fromkeys(map(_remembered_id, filter(str.strip, values))))
    return list(dict.fromkeys([_id(value) for value in values if not _is_blank(value)]))


def _date(value: object) -> str | None:
    return None if value is None else _canonical_date(_as_text(value))


def _date_in(text: str) -> str | None:
    if not (text := text.strip()):
        return None
    match = _DATE.fullmatch(text)
    if not match:
        raise ValueError(f"{text[:40]!r} is not written as 2019, 2019-09 or 2019-09-06")
    year, month, day = match.groups("0")
    # Databases write an unknown year, month or day as zero.
    if not (parts := list(takewhile(bool, map(int, (year, month, day))))):
        return None
    datetime.date(*[*parts, 1, 1][:3])  # says what is wrong with 2019-02-30
    return "-".join([year, *(f"{part:02}" for part in parts[1:])])


_canonical_date = Remembered(_date_in, 1 << 14, 40).__getitem__


def _optional_text(value: object) -> str | None:
    if type(value) is str and value.isascii():  # the usual case, without two more calls
        return value if value.strip() else None
    return None if _is_blank(value) else _as_text(value)


def _texts(values: object) -> list[str] | None:
    if _is_blank(values):
        return None
    texts = [value for value in _listed(values, MOST_ITEMS, "strings") if not _is_blank(value)]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("must be a list of strings")
    return list(dict.fromkeys(_as_text(text).strip() for text in texts))


def _short_text(value: object) -> str | None:
    if (text := _optional_text(value)) and (len(text) > MAX_ID_LENGTH or "\0" in text):
        raise ValueError(f"must have at most {MAX_ID_LENGTH} characters, and no NUL")
    return text


def _truth(value: object) -> bool | None:
    if not (isinstance(value, bool) or _is_blank(value)):
        raise ValueError("must be true or false")
    return value if isinstance(value, bool) else None


def _type(value: object) -> str | None:
    if (text := _optional_text(value)) and not work_type(text):
        raise ValueError(f"{text[:40]!r} is not a type of work, such as article-journal or book")
    return text and work_type(text)


def _language(value: object) -> str | None:
    return language_tag(_short_text(value) or "") or None


Id = Annotated[str, PlainValidator(_one_id, json_schema_input_type=str | int)]
_IDS = list[str | int | None] | None
Ids = Annotated[list[str], PlainValidator(lambda ids: _ids(ids), json_schema_input_type=_IDS)]
Aliases = Annotated[
    list[str], PlainValidator(lambda ids: _ids(ids, MOST_ALIASES), json_schema_input_type=_IDS)
]
OtherIds = Annotated[
    list[str] | None,
    PlainValidator(lambda ids: _ids(ids, MOST_ALIASES) or None, json_schema_input_type=_IDS),
]
Date = Annotated[str | None, PlainValidator(_date, json_schema_input_type=str | int | None)]
Name = Annotated[
    str | None, PlainValidator(_optional_text, json_schema_input_type=str | int | None)
]
Texts = Annotated[
    list[str] | None, PlainValidator(_texts, json_schema_input_type=list[str | None] | None)
]
ShortText = Annotated[
    str | None, PlainValidator(_short_text, json_schema_input_type=str | int | None)
]
OwnFields = Annotated[
    Metadata | None,
    PlainValidator(checked_metadata, json_schema_input_type=dict[str, Value | None] | None),
]
Embedding = Annotated[
    list[float] | None, PlainValidator(checked_embedding, json_schema_input_type=list[float] | None)
]
Truth = Annotated[bool | None, BeforeValidator(_truth)]
Flag = Annotated[bool | None, BeforeValidator(lambda value: _truth(value) or None)]
WorkType = Annotated[str | None, PlainValidator(_type, json_schema_input_type=str | None)]
Language = Annotated[str | None, PlainValidator(_language, json_schema_input_type=str | None)]


class Record(BaseModel):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


class Author(Record):
    """An author or an editor. A plain string stands for one with only a name."""

    name: Name = Field(None, description="The default is made from the parts")
    id: Name = None
    family: str | None = Field(None, description="With any particle, as in van Beta")
    given: str | None = None
    suffix: str | None = None
    literal: str | None = Field(None, description="A name that has no parts, such as a group's")


def _authors(values: object) -> object:
    if _is_blank(values):
        return None
    listed = _listed(values, MOST_AUTHORS, "authors")
    return [{"name": v} if isinstance(v, str) else v for v in listed if not _is_blank(v)]


Authors = Annotated[
    list[Author] | None,
    BeforeValidator(_authors, json_schema_input_type=list[Author | str | None] | None),
]


class Paper(Record):
    """A new paper, or a correction: a missing or null field keeps its stored value."""

    id: Id
    title: str | None = None
    abstract: str | None = None
    authors: Authors = None
    published: Date = Field(None, description="A year, a month or a day, as in 2019-09-06")
    venue: str | None = None
    references: Ids = Field(default_factory=list, description="Added to those already known")
    aliases: Aliases = Field(default_factory=list, description="Other ids of this paper")
    keywords: Texts = Field(None, description="Trained on and searched as text")
    reference_texts: Texts = Field(
        None, description="References written out; each becomes a link once a paper matches it"
    )
    references_complete: Flag = Field(
        None, description="If true, its references and reference_texts replace those known"
    )
    metadata: OwnFields = Field(
        None, description="Your own fields, to filter on. An empty value removes one"
    )
    embedding: Embedding = Field(
        None, description="Its text as an encoder sees it; all of one length"
    )
    type: WorkType = Field(None, description="A type of CSL, or preprint, erratum or front-matter")
    retracted: Truth = Field(None, description="If true, it is marked and never suggested")
    retracts: OtherIds = Field(None, description="The papers that this notice retracts")
    other_versions: OtherIds = Field(None, description="Its preprints, or a preprint's article")
    language: Language = Field(None, description="A tag such as en, or the language's name")
    authors_truncated: Flag = Field(None, description="If true, `authors` is not the whole list")
    editors: Authors = None
    volume: ShortText = None
    issue: ShortText = None
    pages: ShortText = Field(None, description="As in 12-19, or the article's number")
    number: ShortText = Field(None, description="Of a report, a patent or a standard")
    genre: ShortText = Field(None, description="Of a thesis or a report, as in PhD thesis")
    series: str | None = None
    edition: ShortText = None
    publisher: str | None = Field(None, description="Also a thesis's school")
    publisher_place: str | None = None
    isbn: ShortText = None
    url: str | None = None
    citation_key: ShortText = Field(None, description="As in \\cite{key}")
    fallback_id: ShortText = Field(
        None,
        description="With this, an id or alias that already names a different work is left to "
        "that work. If `id` is, the paper takes this id instead",
    )
    is_chapter: Flag = Field(None, description="So that with another title it is a different work")
    source_record: ShortText = Field(
        None, description="The id under which a repository or an index holds this record"
    )

    @model_validator(mode="after")
    def _tidy_ids(self) -> "Paper":
        """A preprint goes by its arXiv id, and arXiv's DOI for it is an alias."""
        if preprint := preprint_of(self.id):
            self.id, self.aliases = preprint, list(dict.fromkeys([self.id, *self.aliases]))
        for ids in (self.references, self.aliases):
            if self.id in ids:
                ids.remove(self.id)
        return self

    @model_validator(mode="after")
    def _tidy_names(self) -> "Paper":
        for one in (*(self.authors or ()), *(self.editors or ())):
            if one.name is None:
                one.name = full_name(one.__dict__).strip() or None
        while self.authors and self.authors[-1].name in ET_AL:
            self.authors, self.authors_truncated = self.authors[:-1] or None, True
        if self.authors_truncated and not self.authors:
            self.authors_truncated = None
        return self


class Citation(Record):
    """One paper cites another. Either may arrive later."""

    citing: Id
    cited: Id
    context: str | None = Field(None, description="The citing sentence")


class PaperDeletion(Record):
    """Drops a paper's fields and its own references."""

    id: Id
    deleted: Literal[True]
    source_record: ShortText = Field(
        None, description="With this, the paper stays while another of its sources holds it"
    )


class CitationDeletion(Record):
    """Drops a link and its citing sentences."""

    citing: Id
    cited: Id
    deleted: Literal[True]


class Merge(Record):
    """Two ids are one paper. The survivor's fields win, and their links are joined."""

    id: Id
    merged_into: Id


class Unmerge(Record):
    """Undoes a merge: the id is a paper again, with its own fields and links."""

    id: Id
    unmerge: Literal[True]


Event = Paper | Citation | PaperDeletion | CitationDeletion | Merge | Unmerge


def kind_of(record: dict[str, Any]) -> type[Event]:
    """Events carry no tag: their keys tell them apart."""
    ends = (record.get("citing") is not None) + (record.get("cited") is not None)
    deleted = record.get("deleted") not in (None, False)
    if ends == 2 or (ends and "id" not in record):
        return CitationDeletion if deleted else Citation
    if record.get("unmerge") not in (None, False) and not deleted:
        return Unmerge
    if not _is_blank(record.get("merged_into")):
        return Merge
    return PaperDeletion if deleted else Paper


_KEYS = {kind: frozenset(kind.model_fields) for kind in get_args(Event)}
_ALL_KEYS = frozenset[str]().union(*_KEYS.values())
_KIND_KEYS = frozenset({"deleted", "merged_into", "unmerge"})
_AUTHOR_KEYS = frozenset(Author.model_fields)
# No part of a deletion or a merge is dropped, as it might then do more than was meant.
_ESSENTIAL = _KEYS | {Paper: frozenset({"id"}), Citation: frozenset({"citing", "cited"})}


def to_event(record: object, omissions: Omissions | None = None) -> Event:
    """Without the optional fields that cannot be read. `omissions` counts them."""
    if not isinstance(record, dict):
        raise InvalidEvent(f"an event is a JSON object, not {type(record).__name__}", "json")
    if float in map(type, record.values()):  # pandas writes a missing value as NaN
        record = {name: value for name, value in record.items() if value == value}
    kind, unknown = kind_of(record), []
    if not _KEYS[kind].issuperset(record):
        known = _KEYS[kind] | _KIND_KEYS if kind in (Paper, Citation) else _ALL_KEYS
        unknown = [key for key, value in record.items() if key not in known and value is not None]
        record = {key: value for key, value in record.items() if key in _KEYS[kind]}
    try:
        event, dropped = read_leniently(kind.model_validate, record, _ESSENTIAL[kind])
    except ValidationError as error:
        raise InvalidEvent(explain(error)) from None
    if omissions:
        omissions.note(dropped, unknown + _unknown_in_authors(record.get("authors")))
    return cast(Event, event)


def _unknown_in_authors(authors: object) -> list[str]:
    listed = authors if isinstance(authors, list | tuple) else ()
    keys = {key for author in listed if type(author) is dict for key in author} - _AUTHOR_KEYS
    return sorted(f"authors.{key}" for key in keys) if keys else []


def parse_event(message: bytes) -> Event:
    return to_event(parse_json(message))


def parse_json(message: bytes) -> object:
    if len(message) > MAX_EVENT_BYTES:
        raise InvalidEvent(f"longer than the limit of {MAX_EVENT_BYTES >> 20} MiB", "size")
    try:
        return from_json(message)
    except ValueError as error:
        raise InvalidEvent(f"not valid JSON in UTF-8: {error}", "json") from None


def key_of(event: Event) -> str:
    """The id whose events must stay in order."""
    return event.citing if isinstance(event, Citation | CitationDeletion) else event.id
