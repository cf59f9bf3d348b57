"""What the map's routes take and give."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from p2v_stream.events.schema import MAX_ID_LENGTH
from p2v_stream.web.models import Body

MOST_LOCATED = 1000

Point = tuple[str, float, float, int, int, str | None]


class Topic(BaseModel):
    name: str
    x: float
    y: float
    papers: int
    is_broad: bool
    colour: int = Field(description="The broad topic that most of its papers have")


class MapView(BaseModel):
    cursor: str = Field(description="Pass it as `after` to get only what has changed")
    is_whole: bool = Field(description="Whether to drop the points and topics held so far")
    papers: int = Field(description="In the library, of which the map may show a sample")
    provisional: bool
    topics: list[Topic]
    points: list[Point] = Field(description="id, x, y, colour, citations, title")
    changed: list[Point] = Field(description="Points given before, with new citations or text")
    removed: list[str]


class PapersToLocate(Body):
    ids: list[Annotated[str, StringConstraints(max_length=MAX_ID_LENGTH)]] = Field(
        max_length=MOST_LOCATED, examples=[["hep-th/9711200"]]
    )


class Locations(BaseModel):
    points: dict[str, Point] = Field(
        description="By the id that was given. An id that reaches no paper is left out"
    )
