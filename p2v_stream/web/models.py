"""What the API takes and gives."""

from pydantic import BaseModel, Field

from p2v_stream.events.drafts import UNNAMED
from p2v_stream.events.metadata import Metadata
from p2v_stream.events.schema import Id, Paper


class Draft(Paper):
    """A paper that the library need not have seen."""

    id: Id = UNNAMED


class DraftOrSentence(Draft):
    context: str | None = Field(None, description="A citing sentence, instead of a draft")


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
    space: str = Field(description="Vectors of one space can be compared")
    provisional: bool = Field(description="Too small, or too little trained, to have learnt much")


class Author(BaseModel):
    id: str
    name: str
    papers: int


class RankedAuthor(Author):
    score: float


class Summary(BaseModel):
    id: str
    title: str | None
    authors: list[Author] = Field(description="In a list of papers, only the first five")
    n_authors: int
    published: str | None
    venue: str | None
    citations: int
    metadata: Metadata = Field(description="The library's own fields")


class Ranked(Summary):
    score: float
    why: list[str] = []


class Ranking(BaseModel):
    results: list[Ranked]


class AuthorRanking(BaseModel):
    results: list[RankedAuthor]


class Details(Summary):
    abstract: str | None
    keywords: list[str]
    aliases: list[str]
    references: list[str]
    citations_by_year: dict[int, int] = Field(description="Undated citations are left out")
    present: str | None = Field(description="The day that the library has reached")
    vector: list[float]
    boost: float = Field(description="Multiplies its cosine when it is ranked as a result")
    blank: bool = Field(description="Nothing is known of it, so its vector is arbitrary")


class Vector(BaseModel):
    vector: list[float]
    space: str


class Forecast(BaseModel):
    id: str
    predicted: float = Field(description="Citations in the 12 months from `after`")
    low: int
    high: int
    after: str


class Forecasts(BaseModel):
    results: list[Forecast]


class Riser(Summary, Forecast):
    last_year: int = Field(description="Citations in the 12 months up to `after`")


class Risers(BaseModel):
    results: list[Riser]


class Profile(Author):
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
    most_cited: list[Summary]


class People(BaseModel):
    name: str
    people: list[Person]


class Topic(BaseModel):
    name: str
    x: float
    y: float
    papers: int
    is_broad: bool
    colour: int = Field(description="The broad topic that most of its papers have")


Point = tuple[str, float, float, int, int, str | None]


class MapView(BaseModel):
    cursor: str = Field(description="Pass it as `after` to get only what has changed")
    is_whole: bool = Field(description="Whether to drop the points and topics held so far")
    papers: int = Field(description="In the library, of which the map may show a sample")
    provisional: bool
    topics: list[Topic]
    points: list[Point] = Field(description="id, x, y, colour, citations, title")
    removed: list[str]
