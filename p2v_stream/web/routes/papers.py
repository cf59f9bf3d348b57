"""Routes for the library's papers."""

from fastapi import Request

from p2v_stream.answers import references as citations
from p2v_stream.answers.related import Method, related
from p2v_stream.answers.search import search as search_for
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import models
from p2v_stream.web import papers as shown
from p2v_stream.web.routes.parameters import (
    Among,
    Dismissed,
    Id,
    Ids,
    Paging,
    Pool,
    Text,
    api_router,
)

router = api_router("Papers")


@router.get("/stats")
async def stats(request: Request, pool: Pool) -> models.Stats:
    """What the library holds."""
    library = request.app.state.poller.reader.identity
    return await pool.ask(
        lambda snapshot: models.Stats(
            **snapshot.model.stats(), library=library, fields=list(snapshot.library.facets.fields())
        )
    )


@router.get("/paper")
async def paper(pool: Pool, id: Id) -> models.Details:
    """The paper with this id or alias."""
    return await pool.ask(lambda snapshot: shown.details(snapshot, id))


@router.get("/papers")
async def papers(pool: Pool, page: Paging, among: Among) -> models.Ranking:
    """Every paper, most cited first."""
    return await pool.ask(
        lambda snapshot: shown.ranking(
            snapshot, citations.by_citations(snapshot, None, page, among)
        )
    )


@router.get("/search")
async def search(pool: Pool, q: Text, page: Paging, among: Among) -> models.Ranking:
    """Papers by their words, their authors or their id."""
    return await pool.ask(
        lambda snapshot: shown.ranking(snapshot, search_for(snapshot, q, page, False, among))
    )


@router.get("/similar")
async def similar(
    pool: Pool, id: Ids, page: Paging, among: Among, by: Method = "blend", unlike: Dismissed = None
) -> models.Ranking:
    """Papers related to one paper, or to several together, and why."""
    return await pool.ask(
        lambda snapshot: shown.ranking(
            snapshot, related(snapshot, id, page, by, among, unlike or (), hinting=False)
        )
    )


@router.get("/references")
async def references(pool: Pool, id: Id, page: Paging, among: Among) -> models.Citations:
    """What a paper cites: the library's papers, and then the works that it lacks."""

    def cited(snapshot: Snapshot) -> models.Citations:
        row = snapshot.row_of(id, hinting=False)
        found = citations.references(snapshot, row, page, among)
        return shown.citations(snapshot, found, row, is_citing=True)

    return await pool.ask(cited)


@router.get("/citers")
async def citers(pool: Pool, id: Id, page: Paging, among: Among) -> models.Citations:
    """The papers that cite a paper, most cited first."""

    def citing(snapshot: Snapshot) -> models.Citations:
        row = snapshot.row_of(id, hinting=False)
        found = citations.citers(snapshot, row, page, among)
        return shown.citations(snapshot, found, row, is_citing=False)

    return await pool.ask(citing)


@router.get("/missing")
async def missing(pool: Pool, page: Paging, among: Among) -> models.Ranking:
    """The works that the library lacks, by how many papers that pass the filter cite them."""
    return await pool.ask(
        lambda snapshot: shown.ranking(snapshot, citations.missing(snapshot, None, page, among))
    )
