"""The routes under /api/v1, a file for each subject. Ids go in the query, as they hold slashes."""

from fastapi import APIRouter

from p2v_stream.web.routes import authors, collections, drafts, forecasts, papers

router = APIRouter()
for subject in (papers, collections, drafts, forecasts, authors):
    router.include_router(subject.router)
