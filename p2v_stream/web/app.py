"""The application: the API, the page and the probes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from p2v_stream.web import formulas, guards, problems
from p2v_stream.web.examples import with_examples
from p2v_stream.web.feeds import add_feeds
from p2v_stream.web.interests import add_interests
from p2v_stream.web.map.routes import router as map_router
from p2v_stream.web.map.service import MapService
from p2v_stream.web.metrics import Metrics
from p2v_stream.web.poller import FolderPoller
from p2v_stream.web.pool import QuestionPool
from p2v_stream.web.routes import router
from p2v_stream.web.routes.parameters import refuse_ignored_input

STATIC = Path(__file__).with_name("static")
PACKAGED = {"leaflet": ("xstatic.pkg.leaflet", "data"), "swagger": ("fastapi_swagger", "resources")}


def create_app(
    state: Path, token: str | None = None, hosts: Sequence[str] = (), write_token: str | None = None
) -> FastAPI:
    """It answers to these host names, and always to localhost and IP addresses."""
    poller = FolderPoller(state)
    app = FastAPI(
        title="p2v-stream",
        summary="Answers about a library of papers.",
        version=version("p2v-stream"),
        docs_url=None,  # FastAPI's own pages load their scripts from another host
        redoc_url=None,
        openapi_url=None,
        lifespan=lambda _: poller.running(),
        max_body_size=guards.MOST_BODY_BYTES,
    )
    app.state.folder = state
    app.state.poller, app.state.map = poller, MapService(poller.reader)
    app.state.pools = defaultdict(lambda: QuestionPool(poller.reader))  # by route
    strict = [Depends(refuse_ignored_input)]
    metrics, guarded = Metrics(poller), guards.requiring(token) + strict
    for kind, handler in problems.HANDLERS.items():
        app.add_exception_handler(kind, handler)
    app.add_middleware(GZipMiddleware, compresslevel=2)
    app.add_middleware(guards.KnownHosts, allowed_hosts=["localhost", *hosts])
    app.middleware("http")(guards.with_headers)
    app.middleware("http")(metrics.count)

    for routes in (map_router, router, formulas.router):
        app.include_router(routes, dependencies=guarded)
    add_feeds(app, token)
    add_interests(app, write_token)
    app.get("/metrics", dependencies=guarded, include_in_schema=False)(metrics.export)
    app.mount("/static", StaticFiles(directory=STATIC))
    for name, package in PACKAGED.items():
        app.mount(f"/{name}", StaticFiles(packages=[package]))

    @app.get("/healthz", dependencies=strict, include_in_schema=False)
    async def live() -> dict[str, str]:
        return {"status": "live"}

    @app.get("/readyz", dependencies=strict, include_in_schema=False)
    async def ready() -> dict[str, str]:
        poller.check_ready()
        return {"status": "ready"}

    @app.get("/openapi.json", dependencies=strict, include_in_schema=False)
    async def schema(given: guards.Bearer) -> JSONResponse:
        """Anyone may read the schema, but its examples come from the library."""
        if not (poller.is_loaded and guards.accepts(token, given)):
            return JSONResponse(app.openapi())
        pool = app.state.pools["/openapi.json"]
        return JSONResponse(await pool.ask(partial(with_examples, app.openapi())))

    # The two pages take any query, as mail and social sites add their own to a link.
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> FileResponse:
        return FileResponse(STATIC / "docs.html")

    return app
