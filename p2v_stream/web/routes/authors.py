"""Routes for people."""

from typing import Annotated

from fastapi import Query

from p2v_stream.answers import authors as answers
from p2v_stream.answers.people.identity import Identity
from p2v_stream.answers.people.named import people_meant
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import author_models as shown
from p2v_stream.web import models
from p2v_stream.web.papers import ranking
from p2v_stream.web.routes.parameters import (
    Among,
    AuthorPaging,
    Count,
    Id,
    Paging,
    Pool,
    Text,
    api_router,
)

Signed = Annotated[Id | None, Query(description="One of their papers, to choose among namesakes")]

router = api_router("Authors")


@router.get("/author")
async def author(pool: Pool, id: Id, paper: Signed = None, k: Count = 10) -> models.Profile:
    """The person with this id or name, in all of their spellings."""
    return await pool.ask(lambda snapshot: shown.profile(snapshot, id, paper, k))


@router.get("/author/papers")
async def author_papers(
    pool: Pool, id: Id, page: Paging, among: Among, paper: Signed = None
) -> models.Ranking:
    """That person's papers, most cited first."""

    def papers(snapshot: Snapshot) -> models.Ranking:
        person = Identity.of_all(people_meant(snapshot, id, paper))
        return ranking(snapshot, answers.papers_by(snapshot, person, page, among))

    return await pool.ask(papers)


@router.get("/authors", summary="Authors")
async def authors_named(
    pool: Pool, name: Text, page: AuthorPaging, among: Among
) -> models.AuthorRanking:
    """People whose names hold every part of this one, by their number of papers."""
    found = await pool.ask(lambda snapshot: answers.authors_named(snapshot, name, page, among))
    return models.AuthorRanking(**shown.paged(found))


@router.get("/disambiguate")
async def disambiguate(pool: Pool, name: Text) -> models.People:
    """The people who may have this name in any spelling, with the papers of each."""
    return await pool.ask(lambda snapshot: shown.people(snapshot, name))


@router.get("/experts")
async def experts(pool: Pool, q: Text, page: AuthorPaging, among: Among) -> models.Experts:
    """People who have written on a topic, and been cited for it."""
    found = await pool.ask(lambda snapshot: answers.experts(snapshot, q, page, among))
    return models.Experts(**shown.paged(found))
