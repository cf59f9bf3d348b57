"""Routes for forecasts of citations."""

from p2v_stream.forecast.influence import (
    Forecast,
    draft_forecasts,
    forecast_note,
    forecaster_of,
    forecasts,
)
from p2v_stream.forecast.rising import rising_papers
from p2v_stream.library.dates import iso
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import models
from p2v_stream.web.papers import known, summary
from p2v_stream.web.routes.parameters import Among, Ids, Paging, Pool, api_router

router = api_router("Forecasts")


@router.get("/influence")
async def influence(pool: Pool, id: Ids, among: Among) -> models.Forecasts:
    """Citations in the next 12 months, with an interval."""
    return await pool.ask(
        lambda snapshot: _noted(snapshot, forecasts(snapshot, known(snapshot, id), among))
    )


@router.post("/influence/draft")
async def draft_influence(pool: Pool, draft: models.Draft) -> models.Forecasts:
    """The same for a draft, as if it were published today. The library does not change."""
    return await pool.ask(lambda snapshot: _noted(snapshot, draft_forecasts(snapshot, [draft])))


@router.get("/rising")
async def rising(pool: Pool, page: Paging, among: Among) -> models.Risers:
    """Papers of the last three years whose forecast most exceeds their last 12 months."""

    def risers(snapshot: Snapshot) -> models.Risers:
        found = rising_papers(snapshot, page, among)
        results = [dict(summary(snapshot, snapshot.row_of(one["id"]))) | one for one in found]
        return models.Risers(results=results, total=found.total, note=_note(snapshot))

    return await pool.ask(risers)


def _noted(snapshot: Snapshot, results: list[Forecast]) -> models.Forecasts:
    return models.Forecasts(results=results, note=_note(snapshot))


def _note(snapshot: Snapshot) -> str:
    return forecast_note(iso(forecaster_of(snapshot).present))
