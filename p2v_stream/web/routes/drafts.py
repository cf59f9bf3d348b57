"""Routes for papers that the library has not seen."""

from p2v_stream.answers.recommend import recommend as references_for
from p2v_stream.answers.vectors import encode as vectors_for
from p2v_stream.errors import NoKnownWords
from p2v_stream.events.drafts import to_query
from p2v_stream.model.inference import Drafts
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import models
from p2v_stream.web.papers import ranking
from p2v_stream.web.routes.parameters import Among, Paging, Pool, api_router

router = api_router("Drafts")


@router.post("/recommend")
async def recommend(
    pool: Pool, draft: models.DraftOrSentence, page: Paging, among: Among
) -> models.Ranking:
    """What a draft, a sentence, or a sentence of a draft should cite."""
    query = to_query(draft.model_dump())
    return await pool.ask(
        lambda snapshot: ranking(snapshot, references_for(snapshot, query, page, among))
    )


@router.post("/infer")
async def infer(pool: Pool, draft: models.Draft) -> models.Vector:
    """The vector that a paper would get. The library does not change."""

    def vector(snapshot: Snapshot) -> models.Vector:
        drafts = Drafts.of_papers(snapshot.library, [draft])
        if not snapshot.model.knows(drafts)[0]:
            raise NoKnownWords("The library knows none of the draft's words or references.")
        return models.Vector(vector=snapshot.model.infer(drafts)[0].tolist(), space=snapshot.space)

    return await pool.ask(vector)


@router.post("/encode")
async def encode(pool: Pool, body: models.Texts) -> models.Vectors:
    """A vector for each text or draft, in their order."""
    return await pool.ask(
        lambda snapshot: models.Vectors(
            vectors=vectors_for(snapshot.model, body.texts).tolist(), space=snapshot.space
        )
    )
