"""What a search for reviewers is given, and what it gives back."""

from collections.abc import Iterable
from typing import Annotated, NotRequired, TypedDict

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from p2v_stream.answers.listing import Listing
from p2v_stream.events.schema import MAX_ID_LENGTH

COAUTHOR_YEARS = 4

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ID_LENGTH)
]


class PoolMember(BaseModel):
    """Someone who may be asked to review."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Text
    papers: list[Text] | None = Field(None, description="By default, those of the author so named")
    name: Text | None = Field(None, description="As on their papers")
    load: int | None = Field(None, ge=0, description="The most submissions that they take")


class Reviewer(TypedDict):
    """One entry of a ranking of reviewers.

    Attributes
    ----------
    id, name
        The pool's id, or else the author's, and the name where it is known.
    score
        The affinity, from 0 to 1.
    papers
        How many of their papers it rests on.
    nearest, why
        The ids of those nearest to the submission, and the same in words.
    paper
        Without a pool, a paper that tells this person from others of the name.
    """

    id: str
    score: float
    name: str | None
    papers: int
    paper: NotRequired[str]
    nearest: list[str]
    why: list[str]


class Reviewers(Listing[Reviewer]):
    """The reviewers of one `submission`, best first."""

    def __init__(self, results: Iterable[Reviewer], total: int, submission: str) -> None:
        super().__init__(results, total)
        self.submission = submission
