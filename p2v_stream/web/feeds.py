"""Atom feeds of new papers: for a saved interest, and for any set of papers."""

import re
import secrets
from collections.abc import Sequence
from typing import Annotated
from urllib.parse import quote, urlencode
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.security import HTTPBasic, HTTPBasicCredentials

from p2v_stream.alerts.listing import latest_like, recorded
from p2v_stream.alerts.reasons import Alert
from p2v_stream.alerts.saving import DEFAULT_PER_WEEK, MOST_SEEDS, Change, new_interest
from p2v_stream.answers.collection import Collection
from p2v_stream.errors import NotFound
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.web.guards import Bearer
from p2v_stream.web.routes.parameters import Among, Dismissed, Id, Pool, refuse_ignored_input

ENTRIES, AUTHORS_NAMED, LONGEST_SUMMARY = 100, 10, 3000
NEVER = "1970-01-01T00:00:00+00:00"

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Atom(Response):
    media_type = "application/atom+xml; charset=utf-8"


router = APIRouter(prefix="/feeds", tags=["Feeds"], default_response_class=Atom)


def add_feeds(app: FastAPI, token: str | None) -> None:
    """A feed reader cannot send a bearer token, so it may give the token as a password."""

    async def check(
        bearer: Bearer,
        basic: Annotated[HTTPBasicCredentials | None, Depends(HTTPBasic(auto_error=False))],
    ) -> None:
        given = basic.password if basic else bearer.credentials if bearer else ""
        if not secrets.compare_digest(given.encode(), str(token).encode()):
            detail = "Give any user name, and the token as the password."
            raise HTTPException(401, detail, {"WWW-Authenticate": 'Basic realm="p2v-stream"'})

    guards = [] if token is None else [Depends(check)]
    app.include_router(router, dependencies=[*guards, Depends(refuse_ignored_input)])


@router.get("/interest")
async def interest_feed(request: Request, pool: Pool, name: Id) -> Atom:
    """The new papers that have matched a saved interest."""

    def feed(snapshot: Snapshot) -> Atom:
        alerts = recorded(snapshot.model, request.app.state.folder, name, ENTRIES)
        return _feed(request, snapshot, f"New papers: {name}", alerts)

    return await pool.ask(feed)


@router.get("/similar")
async def similar_feed(
    request: Request,
    pool: Pool,
    id: Annotated[list[Id], Query(max_length=MOST_SEEDS, description="Repeat it for several")],
    among: Among,
    per_week: Annotated[float, Query(description="About how many papers")] = DEFAULT_PER_WEEK,
    unlike: Dismissed = None,
) -> Atom:
    """The latest papers like these. Nothing is saved."""

    def feed(snapshot: Snapshot) -> Atom:
        # A subscription outlives some of its papers.
        kept, dismissed = (Collection(snapshot, ids).papers.tolist() for ids in (id, unlike or ()))
        if not kept:
            raise NotFound("The library has none of these papers.")
        seeds, others = ([snapshot.ids.names[row] for row in rows] for rows in (kept, dismissed))
        change = Change(seeds, others, per_week=per_week, filters=among.arguments())
        interest = new_interest(snapshot, "similar", change)
        first = snapshot.catalogue[kept[0]].get("title") or seeds[0]
        title = f"New papers like “{first}”" + f" and {len(kept) - 1} more" * (len(kept) > 1)
        alerts = latest_like(snapshot.model, request.app.state.folder, interest, ENTRIES)
        return _feed(request, snapshot, title, alerts)

    return await pool.ask(feed)


def _feed(request: Request, snapshot: Snapshot, title: str, alerts: Sequence[Alert]) -> Atom:
    """An entry's id never changes, so a feed reader shows its paper once."""
    own = f"{request.url.path}?{request.url.query}"
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, id=_urn(own), title=title, updated=max((a["time"] for a in alerts), default=NEVER))
    _add(SubElement(feed, "author"), name="p2v-stream")
    SubElement(feed, "link", rel="self", href=str(request.url))
    for alert in alerts:
        record, entry = snapshot.catalogue[snapshot.row_of(alert["id"])], SubElement(feed, "entry")
        summary = f"It {'; '.join(alert['why'])}.\n\n{record.get('abstract', '')[:LONGEST_SUMMARY]}"
        _add(entry, id=_urn(f"{own}#{alert['id']}"), title=alert["title"] or alert["id"])
        _add(entry, updated=alert["time"], summary=summary.strip())
        page = f"{request.base_url}#/paper?{urlencode({'id': alert['id']}, quote_via=quote)}"
        SubElement(entry, "link", href=page)
        for author in record.get("authors", [])[:AUTHORS_NAMED]:
            _add(SubElement(entry, "author"), name=author.get("name") or author.get("id", ""))
    return Atom(tostring(feed, "utf-8", xml_declaration=True))


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = _NOT_IN_XML.sub(" ", text)


def _urn(name: str) -> str:
    return uuid5(NAMESPACE_URL, name).urn
