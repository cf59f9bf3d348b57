"""The routes, a file for each subject. Ids go in the query, as they hold slashes."""

from fastapi import APIRouter

from p2v_stream.web.routes import authors, collections, drafts, forecasts, page, papers, reviewers

router = APIRouter()
for subject in (papers, collections, drafts, forecasts, authors, reviewers, page):
    router.include_router(subject.router)
