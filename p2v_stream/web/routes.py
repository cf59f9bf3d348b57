"""The routes under /api/v1. Ids go in the query, since they hold slashes."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import StringConstraints

from p2v_stream.answers.authors import experts as experts_on
from p2v_stream.answers.filters import Filter, where_of
from p2v_stream.answers.influence.forecast import draft_forecasts, forecasts
from p2v_stream.answers.recommend import recommend as references_for
from p2v_stream.answers.related import Method, related
from p2v_stream.errors import NoKnownWords
from p2v_stream.events.drafts import to_query
from p2v_stream.events.schema import MAX_ID_LENGTH
from p2v_stream.model.inference import Drafts
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import authors, models, papers
from p2v_stream.web.pool import QuestionPool

MOST_RESULTS = MOST_IDS = 100
LONGEST_QUERY = 2000

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_QUERY)]


async def _pool(request: Request) -> QuestionPool:
    await request.app.state.poller.wait_until_ready()
    pool: QuestionPool = request.app.state.pools[request.scope["route"].path]
    return pool


async def _filter(
    where: Annotated[list[Text] | None, Query(description="FIELD=VALUE; repeat it")] = None,
    since: Annotated[int | None, Query(ge=1, le=9999, description="The first year")] = None,
    until: Annotated[int | None, Query(ge=1, le=9999, description="The last year")] = None,
) -> Filter:
    return Filter.of(where_of(where), since, until)


Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH)]
Ids = Annotated[list[Id], Query(max_length=MOST_IDS, description="Repeat it for several")]
Count = Annotated[int, Query(ge=1, le=MOST_RESULTS, description="How many results")]
Pool = Annotated[QuestionPool, Depends(_pool)]
Among = Annotated[Filter, Depends(_filter)]

_problem: dict[str, Any] = {"model": models.Problem}
router = APIRouter(
    prefix="/api/v1",
    responses={"4XX": _problem, 503: _problem},
    generate_unique_id_function=lambda route: route.name,
)


@router.get("/stats", tags=["Library"])
async def stats(pool: Pool) -> models.Stats:
    """What the library holds."""
    return models.Stats(**await pool.ask(lambda snapshot: snapshot.model.stats()))


@router.get("/map", tags=["Library"], response_model=models.MapView, name="map")
async def map_view(request: Request, pool: Pool, after: Id | None = None) -> Response:
    """Papers on a plane. The first call waits for the layout."""
    view = await pool.run(lambda: request.app.state.map.view(after).model_dump_json())
    return Response(view, media_type="application/json")


@router.get("/paper", tags=["Papers"])
async def paper(pool: Pool, id: Id) -> models.Details:
    """The paper with this id or alias."""
    return await pool.ask(lambda snapshot: papers.details(snapshot, id))


@router.get("/search", tags=["Papers"])
async def search(pool: Pool, q: Text, among: Among, k: Count = 10) -> models.Ranking:
    """Papers by the words of their titles and abstracts, or one by its id."""
    return await pool.ask(lambda snapshot: papers.found(snapshot, q, k, among))


@router.get("/similar", tags=["Papers"])
async def similar(
    pool: Pool, id: Ids, among: Among, k: Count = 10, by: Method = "blend"
) -> models.Ranking:
    """Papers related to one paper, or to several together, and why."""
    return await pool.ask(
        lambda snapshot: papers.ranking(
            snapshot, related(snapshot, papers.known(snapshot, id), k, by, among)
        )
    )


@router.post("/recommend", tags=["Drafts"])
async def recommend(
    pool: Pool, draft: models.DraftOrSentence, among: Among, k: Count = 10
) -> models.Ranking:
    """What a draft, or one sentence, should cite."""
    query = to_query(draft.model_dump())
    return await pool.ask(
        lambda snapshot: papers.ranking(snapshot, references_for(snapshot, query, k, among))
    )


@router.post("/infer", tags=["Drafts"])
async def infer(pool: Pool, draft: models.Draft) -> models.Vector:
    """The vector that a paper would get. The library does not change."""

    def vector(snapshot: Snapshot) -> models.Vector:
        drafts = Drafts.of_papers(snapshot.library, [draft])
        if not snapshot.model.knows(drafts)[0]:
            raise NoKnownWords("The library knows none of the draft's words or references.")
        return models.Vector(vector=snapshot.model.infer(drafts)[0].tolist(), space=snapshot.space)

    return await pool.ask(vector)


@router.get("/influence", tags=["Forecasts"])
async def influence(pool: Pool, id: Ids, among: Among) -> models.Forecasts:
    """Citations in the next 12 months, with an interval."""
    results = await pool.ask(
        lambda snapshot: forecasts(snapshot, papers.known(snapshot, id), among)
    )
    return models.Forecasts.model_validate({"results": results})


@router.post("/influence/draft", tags=["Forecasts"])
async def draft_influence(pool: Pool, draft: models.Draft) -> models.Forecasts:
    """The same for a draft, as if it were published today. The library does not change."""
    results = await pool.ask(lambda snapshot: draft_forecasts(snapshot, [draft]))
    return models.Forecasts.model_validate({"results": results})


@router.get("/rising", tags=["Forecasts"])
async def rising(pool: Pool, k: Count = 10) -> models.Risers:
    """Papers of the last three years whose forecast most exceeds their last 12 months."""
    return await pool.ask(lambda snapshot: papers.rising(snapshot, k))


@router.get("/author", tags=["Authors"])
async def author(pool: Pool, id: Id, k: Count = 10) -> models.Profile:
    """The author with this id, or with a name that no other has."""
    return await pool.ask(lambda snapshot: authors.profile(snapshot, id, k))


@router.get("/authors", tags=["Authors"], summary="Authors")
async def authors_named(pool: Pool, name: Text, k: Count = 10) -> models.AuthorRanking:
    """Authors whose names hold every part of this one, by their number of papers."""
    return await pool.ask(lambda snapshot: authors.named(snapshot, name, k))


@router.get("/disambiguate", tags=["Authors"])
async def disambiguate(pool: Pool, name: Text) -> models.People:
    """The people who may have this name in any spelling, with the papers of each."""
    return await pool.ask(lambda snapshot: authors.people(snapshot, name))


@router.get("/experts", tags=["Authors"])
async def experts(pool: Pool, q: Text, among: Among, k: Count = 10) -> models.AuthorRanking:
    """Authors who have written on a topic, and been cited for it."""
    results = await pool.ask(lambda snapshot: experts_on(snapshot, q, k, among))
    return models.AuthorRanking(results=authors.ranked(results))
