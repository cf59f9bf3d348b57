"""Who may ask, and what a browser may do with the answers."""

import re
import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response, params
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import Receive, Scope, Send

from p2v_stream.errors import P2VError

MOST_BODY_BYTES = 1 << 20
IP_ADDRESS = re.compile(r"(\d+(\.\d+){3}|\[[\da-f:.]+\])(:\d+)?", re.ASCII)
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


class KnownHosts(TrustedHostMiddleware):
    """Another site can point its own name at this server, but the Host header gives it away.

    That takes a name, so an IP address always passes, as Prometheus and health checks need.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and IP_ADDRESS.fullmatch(Headers(scope=scope).get("host", "")):
            return await self.app(scope, receive, send)
        return await super().__call__(scope, receive, send)


def host_name(given: str) -> str:
    """
    >>> host_name("https://Papers.example.org:8443/"), host_name("*.example.org")
    ('papers.example.org', '*.example.org')
    """
    name = re.sub(r"^\w+://|(:\d+)?/?$", "", given.lower())
    if not re.fullmatch(r"\*|(\*\.)?[^*/]*", name):
        raise P2VError(f"{given!r} is no host name, such as papers.example.org or *.example.org.")
    return name


def accepts(token: str | None, given: HTTPAuthorizationCredentials | None) -> bool:
    if token is None:
        return True
    return given is not None and secrets.compare_digest(given.credentials.encode(), token.encode())


def requiring(token: str | None) -> list[params.Depends]:
    if token is None:
        return []

    async def check(given: Bearer) -> None:
        if not accepts(token, given):
            detail = "The token is wrong." if given else "Send `Authorization: Bearer TOKEN`."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    return [Depends(check)]


async def with_headers(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await answer(request)
    response.headers.update(HEADERS)
    return response
