"""Who may ask, and what a browser may do with the answers."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response, params
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

MOST_BODY_BYTES = 1 << 20
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def requiring(token: str | None) -> list[params.Depends]:
    if token is None:
        return []

    async def check(given: Bearer) -> None:
        if not given or not secrets.compare_digest(given.credentials.encode(), token.encode()):
            detail = "The token is wrong." if given else "Send `Authorization: Bearer TOKEN`."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    return [Depends(check)]


async def with_headers(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await answer(request)
    response.headers.update(HEADERS)
    return response
