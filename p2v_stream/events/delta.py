"""A delta is an event made ready for the library: validated, canonical and tokenised."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Discriminator, Field, Tag

from p2v_stream.events.analysis import analyse
from p2v_stream.events.limits import cut_long_names, texts_of
from p2v_stream.events.schema import (
    Author,
    Citation,
    CitationDeletion,
    Event,
    Merge,
    Paper,
    PaperDeletion,
    Unmerge,
    kind_of,
)

ITEM_BYTES = 60  # what Python spends on a string, beside its letters
NUMBER_BYTES = 32


class Rejection(BaseModel):
    """Stands in for a message that was set aside, so that the library counts it once."""

    reason: str
    place: str


class Origin(BaseModel):
    """Where in Kafka the event was read."""

    topic: str
    topic_id: str
    partition: int
    offset: int
    epoch: int = Field(-1, description="Of the partition's leader that took it, where known")
    after: int = Field(-1, description="An earlier offset that must have been applied first")
    time: float = Field(description="The message's timestamp, in seconds since 1970")


def _tag(event: Any) -> str:
    if not isinstance(event, dict):
        return type(event).__name__
    return "Rejection" if "reason" in event else kind_of(event).__name__


class Delta(BaseModel):
    """One message of the deltas topic, and one line of the journal."""

    version: Literal[1, 2] = 2
    event: Annotated[
        Annotated[Paper, Tag("Paper")]
        | Annotated[Citation, Tag("Citation")]
        | Annotated[PaperDeletion, Tag("PaperDeletion")]
        | Annotated[CitationDeletion, Tag("CitationDeletion")]
        | Annotated[Merge, Tag("Merge")]
        | Annotated[Unmerge, Tag("Unmerge")]
        | Annotated[Rejection, Tag("Rejection")],
        Discriminator(_tag),
    ]
    tokens: dict[str, list[str]] = Field(
        default_factory=dict, description="For each text field that the event sets"
    )
    encoder: str | None = Field(None, description="The model that its embedding is from")
    language: str | None = Field(
        None,
        description="Of the tokens, or empty if unknown. Without it they are made again",
    )
    origin: Origin | None = None

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()

    def size(self) -> int:
        """Roughly the bytes that it holds in memory, whichever field has them."""
        size = ITEM_BYTES * sum(map(len, self.tokens.values()))
        for value in filter(None, self.event.__dict__.values()):
            if type(value) is str:
                size += len(value)
            elif type(value) is dict:
                size += 2 * ITEM_BYTES * len(value) + len(str(value))
            elif type(value) is list and type(value[0]) is float:
                size += NUMBER_BYTES * len(value)
            elif type(value) is list:
                texts = value if type(value[0]) is str else _names_in(value)
                size += ITEM_BYTES * len(texts) + sum(map(len, texts))
        return size


_BLANK = Delta(event=Rejection(reason="", place=""), tokens={}, language="", origin=None)


def _names_in(people: list[Author]) -> list[str]:
    return [part for one in people for part in one.__dict__.values() if part]


def to_delta(event: Event | Rejection, origin: Origin | None = None) -> Delta:
    if isinstance(event, Rejection):
        return Delta(event=event, origin=origin)
    if isinstance(event, Paper):
        cut_long_names(event)
    tokens, language = analyse(texts_of(event), event.__dict__.get("language"))
    delta = _BLANK.__copy__()  # the constructor would validate the event again, and each token
    delta.__dict__.update(event=event, tokens=tokens, language=language, origin=origin)
    return delta
