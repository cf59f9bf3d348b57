"""The map's routes under /api/v1."""

from fastapi import APIRouter, Request, Response

from p2v_stream.web.map.models import Locations, MapView, PapersToLocate
from p2v_stream.web.map.service import MapService
from p2v_stream.web.models import Problem
from p2v_stream.web.routes.parameters import Id, Pool

router = APIRouter(
    prefix="/api/v1/map",
    tags=["Map"],
    responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    generate_unique_id_function=lambda route: route.name,
)


@router.get("", response_model=MapView, name="map")
async def map_view(request: Request, pool: Pool, after: Id | None = None) -> Response:
    """Papers on a plane. The first call waits for the layout."""
    service: MapService = request.app.state.map
    view = await pool.run(lambda: service.view(after).model_dump_json())
    return Response(view, media_type="application/json")


@router.post("/points")
async def map_points(request: Request, pool: Pool, papers: PapersToLocate) -> Locations:
    """Where these papers lie on the map, also those that its sample leaves out."""
    service: MapService = request.app.state.map
    return await pool.run(lambda: service.locate(papers.ids))
