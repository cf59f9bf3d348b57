"""Routes for saved interests. They are the only ones that write, so they have their own token."""

from functools import partial
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Query, Request
from pydantic import BaseModel, Field

from p2v_stream.alerts import saving
from p2v_stream.alerts.listing import recorded
from p2v_stream.events.schema import Id
from p2v_stream.snapshot.snapshot import Snapshot
from p2v_stream.state.interests import Interest, InterestFile
from p2v_stream.web import guards
from p2v_stream.web.models import Body
from p2v_stream.web.routes.parameters import MOST_RESULTS, Pool, api_router, refuse_ignored_input

router = api_router("Interests")


class Named(Body):
    name: str = Field(examples=["gravity"])


class NewInterest(Named):
    papers: list[Id] = Field([], description="Papers like those that are wanted")
    unlike: list[Id] = Field([], description="Papers that the reader has dismissed")
    text: str | None = None
    per_week: float | None = Field(None, description="About how many papers should match")
    since: int | str | None = None
    until: int | str | None = None
    where: dict[str, list[str] | str] | list[str] | None = None
    exclude: list[Id] | None = None

    def change(self) -> saving.Change:
        given = self.model_dump(exclude={"name"}, exclude_unset=True)
        own = {name: given.pop(name) for name in given.keys() & saving.Change.__annotations__}
        return saving.Change(**own, filters=given)


class InterestChange(NewInterest):
    """`papers` and `unlike` are added. Any other field that is given replaces the saved one."""

    forget: list[Id] = Field([], description="Papers to take off both lists")


class SavedInterest(NewInterest):
    skipped: list[str] = Field(description="Those of its papers that have been deleted")


class SavedInterests(BaseModel):
    results: list[SavedInterest]


class Alert(BaseModel):
    interest: str
    id: str
    score: float
    title: str | None
    why: list[str]
    time: str


class Alerts(BaseModel):
    results: list[Alert]
    skipped: list[str] = Field(description="Those of the interest's papers that have been deleted")


def add_interests(app: FastAPI, write_token: str | None) -> None:
    async def refuse() -> None:
        raise HTTPException(403, "Start the server with P2V_WRITE_TOKEN to keep interests by HTTP.")

    guard = guards.requiring(write_token) or [Depends(refuse)]
    app.include_router(router, dependencies=[*guard, Depends(refuse_ignored_input)])


@router.get("/interests")
async def interests(request: Request, pool: Pool) -> SavedInterests:
    """The saved interests, oldest first."""

    def listed(snapshot: Snapshot) -> SavedInterests:
        saved = _file(request).between().values()
        return SavedInterests(results=[_shown(snapshot, interest) for interest in saved])

    return await pool.ask(listed)


@router.post("/interests/add")
async def add_interest(request: Request, pool: Pool, asked: NewInterest) -> SavedInterest:
    """Saves an interest. Papers that arrive from now on are matched against it."""

    def add(snapshot: Snapshot) -> SavedInterest:
        _file(request).add(interest := saving.new_interest(snapshot, asked.name, asked.change()))
        return _shown(snapshot, interest)

    return await pool.ask(add)


@router.post("/interests/update")
async def update_interest(request: Request, pool: Pool, asked: InterestChange) -> SavedInterest:
    """Changes an interest, which keeps its alerts."""

    def update(snapshot: Snapshot) -> SavedInterest:
        change = partial(saving.changed, snapshot, asked.change())
        return _shown(snapshot, _file(request).update(asked.name, change))

    return await pool.ask(update)


@router.post("/interests/remove")
async def remove_interest(request: Request, pool: Pool, asked: Named) -> SavedInterest:
    """Removes an interest and its alerts, and gives what it was."""
    folder = request.app.state.folder
    return await pool.ask(lambda snapshot: _shown(snapshot, saving.remove(folder, asked.name)))


@router.get("/interests/alerts")
async def interest_alerts(
    request: Request,
    pool: Pool,
    name: Annotated[str, Query(min_length=1)],
    k: Annotated[int, Query(ge=1, le=MOST_RESULTS)] = 50,
) -> Alerts:
    """The new papers that have matched an interest, newest first."""

    def matched(snapshot: Snapshot) -> Alerts:
        skipped = saving.skipped_in(snapshot, _file(request).named(name)[1])
        found = recorded(snapshot.model, request.app.state.folder, name, k)
        return Alerts(results=[Alert(**alert) for alert in found], skipped=skipped)

    return await pool.ask(matched)


def _file(request: Request) -> InterestFile:
    return InterestFile(request.app.state.folder)


def _shown(snapshot: Snapshot, interest: Interest) -> SavedInterest:
    return SavedInterest(
        **saving.described(interest), skipped=saving.skipped_in(snapshot, interest)
    )
