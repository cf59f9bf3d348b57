"""Routes for a client's own list of papers, which comes in the body: an address is too short."""

from typing import Annotated, Literal

from fastapi import Query, Response

from p2v_stream.answers.collection import Collection
from p2v_stream.answers.listing import Listing, Page, Sort
from p2v_stream.answers.references import missing
from p2v_stream.answers.related import Method, related
from p2v_stream.formats.bibliography.rows import rows_of
from p2v_stream.formats.bibliography.writing import text_of
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import models
from p2v_stream.web.papers import ranking
from p2v_stream.web.routes.parameters import Among, Offset, Paging, Pool, api_router

FILES = {
    "bibtex": ("papers.bib", "application/x-bibtex"),
    "ris": ("papers.ris", "application/x-research-info-systems"),
    "csv": ("papers.csv", "text/csv"),
}

router = api_router("Collections")


@router.post("/collection/papers")
async def collection_papers(
    pool: Pool,
    body: models.Collection,
    among: Among,
    k: Annotated[int, Query(ge=1, le=models.MOST_COLLECTED)] = models.MOST_COLLECTED,
    offset: Offset = 0,
    sort: Sort = "relevance",
) -> models.Collected:
    """The papers with these ids, in the order given."""

    def collected(snapshot: Snapshot) -> models.Collected:
        collection = Collection(snapshot, body.ids)
        listed = ranking(snapshot, collection.listed(Page(k, offset, sort), among))
        return models.Collected(**dict(listed), gone=collection.gone, renamed=collection.renamed)

    return await pool.ask(collected)


@router.post("/collection/similar")
async def collection_similar(
    pool: Pool, body: models.Judgements, page: Paging, among: Among, by: Method = "blend"
) -> models.Ranking:
    """Papers related to these, as learnt from those that were dismissed too, and why."""

    def similar(snapshot: Snapshot) -> models.Ranking:
        kept, dismissed = Collection(snapshot, body.ids), Collection(snapshot, body.unlike)
        ids, unlike = (
            [snapshot.ids.names[r] for r in c.papers.tolist()] for c in (kept, dismissed)
        )
        found = related(snapshot, ids, page, by, among, unlike) if ids else Listing([], 0)
        found.skipped = kept.gone + dismissed.gone
        return ranking(snapshot, found)

    return await pool.ask(similar)


@router.post("/collection/missing")
async def collection_missing(
    pool: Pool, body: models.Collection, page: Paging, among: Among
) -> models.Ranking:
    """The works that the library lacks, by how many of these papers cite them."""
    return await pool.ask(
        lambda snapshot: ranking(
            snapshot, missing(snapshot, Collection(snapshot, body.ids).papers, page, among)
        )
    )


@router.post(
    "/collection/export",
    response_class=Response,
    responses={200: {"content": {kind: {} for _, kind in FILES.values()}}},
)
async def collection_export(
    pool: Pool,
    body: models.Collection,
    among: Among,
    format: Literal["bibtex", "ris", "csv"] = "bibtex",
    sort: Sort = "relevance",
) -> Response:
    """These papers as a file for a reference manager or a spreadsheet."""

    def written(snapshot: Snapshot) -> str:
        listed = Collection(snapshot, body.ids).listed(Page(models.MOST_COLLECTED, 0, sort), among)
        works = [{"id": work["id"], "title": work["title"]} for work in listed]
        return text_of(rows_of(snapshot.library, works), format)

    name, kind = FILES[format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(await pool.ask(written), headers=headers, media_type=f"{kind}; charset=utf-8")
