"""A delta is an event made ready for the library: validated, canonical and tokenised."""

import logging
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Discriminator, Field, Tag

from p2v_stream.events.schema import (
    Citation,
    CitationDeletion,
    Event,
    Merge,
    Paper,
    PaperDeletion,
    key_of,
    kind_of,
)
from p2v_stream.events.text import LONGEST_TEXT, tokenise

log = logging.getLogger(__name__)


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

    version: Literal[1] = 1
    event: Annotated[
        Annotated[Paper, Tag("Paper")]
        | Annotated[Citation, Tag("Citation")]
        | Annotated[PaperDeletion, Tag("PaperDeletion")]
        | Annotated[CitationDeletion, Tag("CitationDeletion")]
        | Annotated[Merge, Tag("Merge")]
        | Annotated[Rejection, Tag("Rejection")],
        Discriminator(_tag),
    ]
    tokens: dict[str, list[str]] = Field(
        default_factory=dict, description="For each text field that the event sets"
    )
    origin: Origin | None = None

    def to_json(self) -> bytes:
        return self.model_dump_json(exclude_none=True).encode()


def to_delta(event: Event | Rejection, origin: Origin | None = None) -> Delta:
    tokens = {}
    for field in ("title", "abstract", "keywords", "context"):
        if (given := event.__dict__.get(field)) is not None:
            text = " ".join(given) if field == "keywords" else given
            tokens[field] = tokenise(text)
            if len(text) > LONGEST_TEXT and not isinstance(event, Rejection):
                log.warning(
                    "The %s of %s is kept whole, but cut to %d characters for training and search",
                    *(field, key_of(event), LONGEST_TEXT),
                )
    return Delta(event=event, tokens=tokens, origin=origin)
