"""What the API takes and gives."""

from pydantic import BaseModel, ConfigDict, Field, field_validator

from p2v_stream.answers.feed.judged import MOST_DISMISSED
from p2v_stream.events import schema
from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.metadata import Metadata
from p2v_stream.events.schema import Id, Paper

MOST_COLLECTED = MOST_TEXTS = 1000


class Body(BaseModel):
    """A key that was ignored would make the answer one to another question."""

    model_config = ConfigDict(extra="forbid")


class Draft(Paper):
    """A paper that the library need not have seen."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"title": "Black hole entropy"}]}
    )

    id: Id = UNNAMED

    @field_validator("authors", mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, authors: object) -> object:
        for author in authors if isinstance(authors, list) else ():
            if isinstance(author, dict) and (unknown := author.keys() - schema.Author.model_fields):
                raise ValueError(f"has the unknown key `{min(unknown)[:100]}`")
        return authors


class DraftOrSentence(Draft):
    context: str | None = Field(None, description="A citing sentence, alone or from the draft")


class Problem(BaseModel):
    code: str = Field(description="For programs, as in `not_found`")
    detail: str = Field(description="For people")


class Stats(BaseModel):
    papers: int
    citations: int
    words: int
    authors: int
    sentences: int
    dimension: int
    library: str = Field(description="Tells this library from another at the same address")
    space: str = Field(description="Vectors of one space can be compared")
    provisional: bool = Field(description="Too small, or too little trained, to have learnt much")
    fields: list[str] = Field(description="The names in the papers' metadata")


class Author(BaseModel):
    id: str
    name: str
    papers: int = Field(description="In a byline, only those under this spelling")
    paper: str = Field(description="A paper of theirs. With `id`, it tells them from namesakes")


class RankedAuthor(Author):
    score: float


class Expert(RankedAuthor):
    papers_on_topic: int


class Link(BaseModel):
    name: str = Field(description="DOI, arXiv, OpenAlex or PubMed")
    url: str


class Summary(BaseModel):
    id: str
    title: str | None = Field(description="Of a work that is only cited, the reference as written")
    authors: list[Author] = Field(description="In a list of papers, only the first five")
    n_authors: int
    published: str | None
    venue: str | None
    citations: int
    metadata: Metadata = Field(description="The library's own fields")
    links: list[Link]
    in_library: bool = Field(description="False for a work that is only cited")
    retracted: bool = False


class Ranked(Summary):
    score: float
    why: list[str] = []


class Linked(Ranked):
    sentences: list[str] = Field(description="Up to three that make the citation")


class Paged(BaseModel):
    total: int = Field(description="The results on all pages")
    corrected: str | None = Field(None, description="What was looked for, if a word was misspelt")
    partial: bool = Field(False, description="Whether a search found only some of its words")
    nothing_close: bool = Field(False, description="Whether the query is far from every paper")
    skipped: list[str] = Field([], description="Those of a reader's papers that were deleted")


class Ranking(Paged):
    results: list[Ranked]


class Citations(Paged):
    results: list[Linked]


class AuthorRanking(Paged):
    results: list[RankedAuthor]


class Experts(Paged):
    results: list[Expert]


class Collection(Body):
    """Papers that a client has collected. Ids that name nothing are skipped."""

    ids: list[Id] = Field(max_length=MOST_COLLECTED)


class Judgements(Collection):
    unlike: list[Id] = Field([], max_length=MOST_DISMISSED, description="Dismissed papers")


class Collected(Ranking):
    gone: list[str] = Field(description="The ids that name nothing, as after a deletion")
    renamed: dict[str, str] = Field(description="The present id of each that has another")


class Details(Summary):
    abstract: str | None
    keywords: list[str]
    aliases: list[str]
    references: list[str]
    n_references: int = Field(description="Also counts written references that are no links")
    citations_by_year: dict[int, int] = Field(description="Undated citations are left out")
    present: str | None = Field(description="The day that the library has reached")
    vector: list[float]
    boost: float = Field(description="Multiplies its cosine when it is ranked as a result")
    blank: bool = Field(description="Nothing is known of it, so its vector is arbitrary")


class Vector(BaseModel):
    vector: list[float]
    space: str


class Texts(Body):
    texts: list[str | Draft] = Field(max_length=MOST_TEXTS, examples=[["Black hole entropy"]])


class Vectors(BaseModel):
    vectors: list[list[float]] = Field(description="Zeros for a text with no known word")
    space: str


class Forecast(BaseModel):
    id: str
    predicted: float = Field(description="Citations in the 12 months from `after`")
    low: int
    high: int
    after: str


class Forecasts(BaseModel):
    results: list[Forecast]
    note: str = Field(description="From which day they run, and what their range means")


class Riser(Summary, Forecast):
    last_year: int = Field(description="Citations in the 12 months up to `after`")
    score: float = Field(description="By how much the forecast exceeds those")


class Risers(Paged):
    results: list[Riser]
    note: str = Field(description="As in a forecast")


class Profile(Author):
    spellings: list[str]
    years: list[int] = Field(description="The first and the last, or empty")
    namesakes: int = Field(description="How many other people the name may stand for")
    citations: int
    most_cited: list[Summary]
    coauthors: list[RankedAuthor] = Field(description="Scored by the papers that they share")
    similar: list[RankedAuthor]


class Person(BaseModel):
    name: str = Field(description="The fullest spelling")
    id: str | None = Field(description="The author id, where a record gives one")
    papers: list[str] = Field(description="Oldest first")
    years: list[int] = Field(description="The first and the last, or empty")
    coauthors: list[str]
    venues: list[str]
    author: Author = Field(description="Its `id` and `paper` lead to all of their papers")
    most_cited: list[Summary]


class People(BaseModel):
    name: str
    people: list[Person]
