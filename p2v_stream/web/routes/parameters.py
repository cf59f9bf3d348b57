"""What the routes share: their parameters, and where they are mounted."""

from collections import Counter
from inspect import Parameter, Signature
from typing import Annotated, Any, get_args, get_origin

from fastapi import APIRouter, Depends, Query, Request
from fastapi.dependencies.models import Dependant
from pydantic import StringConstraints

from p2v_stream.answers.filters import TYPED, Filter, Typed
from p2v_stream.answers.listing import Page, Sort
from p2v_stream.answers.people.ranking import AuthorPage, AuthorSort
from p2v_stream.errors import P2VError
from p2v_stream.events.schema import MAX_ID_LENGTH
from p2v_stream.web.models import Problem
from p2v_stream.web.pool import QuestionPool

MOST_RESULTS = MOST_IDS = 100
LONGEST_QUERY = 2000

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_QUERY)]
Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH)]
Ids = Annotated[list[Id], Query(max_length=MOST_IDS, description="Repeat it for several")]
Dismissed = Annotated[
    list[Id] | None, Query(max_length=MOST_IDS, description="A paper that the reader dismissed")
]
Count = Annotated[int, Query(ge=1, le=MOST_RESULTS, description="How many results")]
Offset = Annotated[int, Query(ge=0, le=2**31, description="How many results to skip")]


def api_router(tag: str) -> APIRouter:
    problem: dict[str, Any] = {"model": Problem}
    return APIRouter(
        prefix="/api/v1",
        tags=[tag],
        responses={"4XX": problem, 503: problem},
        generate_unique_id_function=lambda route: route.name,
    )


async def refuse_ignored_input(request: Request) -> None:
    """FastAPI would ignore it, and the answer would be to another question."""
    known = _parameters_of(request.scope["route"].dependant)
    for name, times in Counter(name for name, _ in request.query_params.multi_items()).items():
        if name not in known:
            takes = ", ".join(f"`{one}`" for one in known) or "none"
            raise P2VError(f"`{name[:100]}` is no parameter of this route. It takes {takes}.")
        if times > 1 and not known[name]:
            raise P2VError(f"`{name}` is given {times} times. This route takes it once.")
    if request.method == "GET" and await request.body():
        raise P2VError("This route takes no body. Put its parameters in the address.")


def _parameters_of(dependant: Dependant) -> dict[str, bool]:
    """For each name in the query, whether it may be repeated."""
    kinds = {field.alias: field.field_info.annotation for field in dependant.query_params}
    known = {name: list in map(get_origin, (kind, *get_args(kind))) for name, kind in kinds.items()}
    for dependency in dependant.dependencies:
        known |= _parameters_of(dependency)
    return known


async def _pool(request: Request) -> QuestionPool:
    await request.app.state.poller.wait_until_ready()
    pool: QuestionPool = request.app.state.pools[request.scope["route"].path]
    return pool


async def _filter(**given: Any) -> Filter:
    return Filter.of(given)


def _parameter(name: str, typed: Typed) -> Parameter:
    kind: Any = list[Text] if typed.repeats else Text
    hint = Annotated[kind | None, Query(description=f"{typed.form}. {typed.help}")]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint)


_filter.__signature__ = Signature([_parameter(*one) for one in TYPED.items()])  # type: ignore[attr-defined]


async def _page(k: Count = 10, offset: Offset = 0, sort: Sort = "relevance") -> Page:
    return Page(k, offset, sort)


async def _author_page(
    k: Count = 10, offset: Offset = 0, sort: AuthorSort = "relevance"
) -> AuthorPage:
    return AuthorPage(k, offset, sort)


Pool = Annotated[QuestionPool, Depends(_pool)]
Among = Annotated[Filter, Depends(_filter)]
Paging = Annotated[Page, Depends(_page)]
AuthorPaging = Annotated[AuthorPage, Depends(_author_page)]
