"""Routes for reviewers."""

from typing import TYPE_CHECKING

from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from p2v_stream.answers.filters import Filter
from p2v_stream.answers.reviewers import types
from p2v_stream.errors import P2VError
from p2v_stream.events.schema import Id
from p2v_stream.formats.queries.reviewing import affinity_lines
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import models
from p2v_stream.web.routes.parameters import MOST_RESULTS, Among, Count, Pool, api_router

if TYPE_CHECKING:
    from p2v_stream.answers.reviewers.matching import Matching

MOST_SUBMISSIONS, MOST_WITHOUT_A_POOL, MOST_IN_A_POOL = 1000, 100, 5000

router = api_router("Reviewers")


class PoolMember(types.PoolMember):
    model_config = ConfigDict(extra="forbid")


class Submissions(models.Body):
    ids: list[Id] = Field([], max_length=MOST_SUBMISSIONS, description="Those in the library")
    drafts: list[models.Draft] = Field([], max_length=MOST_SUBMISSIONS, description="The others")
    pool: list[PoolMember] | None = Field(
        None, max_length=MOST_IN_A_POOL, description="The default is every author"
    )
    conflicts: list[tuple[Id, types.Text | int]] = Field([], description="Submission and reviewer")
    keep_conflicts: bool = Field(False, description="Keep authors and their recent co-authors")
    coauthor_years: int = Field(types.COAUTHOR_YEARS, ge=0, le=1000)

    def matching(self, snapshot: Snapshot, k: int, among: Filter) -> "Matching":
        from p2v_stream.answers.reviewers.matching import Matching  # SciPy is slow to import

        asked: list[str | models.Draft] = [*self.ids, *self.drafts]
        if self.pool is None and len(asked) > MOST_WITHOUT_A_POOL:
            raise P2VError(f"Give a pool, or at most {MOST_WITHOUT_A_POOL} submissions.")
        rules = self.conflicts, self.keep_conflicts, self.coauthor_years
        return Matching(snapshot, asked, k, self.pool, *rules, among)


class ToReview(Submissions):
    assign: int | None = Field(None, ge=1, le=MOST_RESULTS, description="Reviewers for each")
    load: int | None = Field(None, ge=1, description="The default is an even share")


class Reviewer(BaseModel):
    id: str
    score: float = Field(description="The affinity, from 0 to 1")
    name: str | None
    papers: int
    paper: str | None = Field(None, description="Without a pool, it tells them from namesakes")
    nearest: list[str] = Field(description="Their papers that are nearest to the submission")
    why: list[str]


class Reviewers(BaseModel):
    submission: str
    results: list[Reviewer]


class Reviewing(BaseModel):
    rankings: list[Reviewers] = Field(description="For each of `ids`, and then for each draft")
    warnings: list[str] = Field(description="What was left out, and why")


@router.post("/reviewers")
async def reviewers(pool: Pool, asked: ToReview, among: Among, k: Count = 10) -> Reviewing:
    """The people who could review each submission or, with `assign`, those assigned to it."""
    if asked.load and not asked.assign:
        raise P2VError("`load` goes with `assign`.")

    def answer(snapshot: Snapshot) -> Reviewing:
        matching = asked.matching(snapshot, asked.assign or k, among)
        found = matching.assignment(asked.load) if asked.assign else matching.rankings()
        rankings = [{"submission": one.submission, "results": one} for one in found]
        return Reviewing.model_validate({"rankings": rankings, "warnings": matching.warnings})

    return await pool.ask(answer)


@router.post(
    "/reviewers/affinities",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/csv": {}}}},
)
async def affinities(pool: Pool, asked: Submissions, among: Among) -> StreamingResponse:
    """Every affinity but the conflicts', as the CSV that OpenReview's matcher reads."""
    matching = await pool.ask(lambda snapshot: asked.matching(snapshot, 10, among))
    ids = [one.id for one in matching.submissions]
    lines = affinity_lines(ids, matching.reviewers, matching.scores)
    return StreamingResponse(lines, media_type="text/csv")
