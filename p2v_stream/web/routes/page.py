"""Routes that only the page uses. They are no part of the API."""

from fastapi import APIRouter
from pydantic import Field

from p2v_stream.answers.authors import papers_on_topic
from p2v_stream.answers.people.identity import Identity
from p2v_stream.answers.people.named import people_meant
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web import models
from p2v_stream.web.formulas import Node
from p2v_stream.web.papers import ranking
from p2v_stream.web.routes.parameters import MOST_IDS, Among, Id, Paging, Pool, Text
from p2v_stream.web.snippets import Highlighter

router = APIRouter(include_in_schema=False)


class Results(models.Body):
    ids: list[Id] = Field(max_length=MOST_IDS)


@router.post("/snippets", response_model=None)
async def snippets(pool: Pool, q: Text, body: Results) -> list[dict[str, list[Node]]]:
    def marked(snapshot: Snapshot) -> list[dict[str, list[Node]]]:
        highlighter = Highlighter(q)
        records = (snapshot.catalogue[snapshot.row_of(id, hinting=False)] for id in body.ids)
        return [
            {
                "markedTitle": highlighter.title(record.get("title", "")),
                "snippet": highlighter.snippet(record.get("abstract", "")),
            }
            for record in records
        ]

    return await pool.ask(marked)


@router.get("/on-topic")
async def on_topic(
    pool: Pool, q: Text, id: Id, page: Paging, among: Among, paper: Id | None = None
) -> models.Ranking:
    def papers(snapshot: Snapshot) -> models.Ranking:
        person = Identity.of_all(people_meant(snapshot, id, paper))
        return ranking(snapshot, papers_on_topic(snapshot, person, q, page, among))

    return await pool.ask(papers)
