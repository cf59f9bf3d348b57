"""Every failure as a status, a code and a sentence."""

import logging
from collections.abc import Mapping

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from p2v_stream.errors import Damaged, NoKnownWords, NotFinite, NotFound, P2VError
from p2v_stream.forecast.history import TooLittleHistory
from p2v_stream.web.poller import NotReady

_OURS: dict[type[P2VError], tuple[int, str]] = {
    NotFound: (404, "not_found"),
    TooLittleHistory: (409, "too_little_history"),
    NoKnownWords: (422, "no_known_words"),
    NotReady: (503, "not_ready"),
    P2VError: (422, "invalid_request"),
}
_CODES = {401: "unauthorized", 404: "no_such_route", 405: "no_such_route", 413: "too_large"}

log = logging.getLogger(__name__)


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    return JSONResponse({"code": code, "detail": detail}, status, headers)


async def explain(_: Request, error: Exception) -> JSONResponse:
    match error:
        case Damaged() | NotFinite():  # no fault of the client's, who must not see our paths
            log.error("%s", error)
        case P2VError():
            status, code = next(_OURS[kind] for kind in _OURS if isinstance(error, kind))
            return problem(status, code, str(error), {"Retry-After": "1"} if status == 503 else {})
        case RequestValidationError():
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            return problem(422, "invalid_request", "; ".join(faults).replace("Value error, ", ""))
        case HTTPException():
            code = _CODES.get(error.status_code, "invalid_request")
            return problem(error.status_code, code, error.detail, error.headers)
    return problem(500, "failed", "The server failed. See its log.")


HANDLERS = dict.fromkeys((P2VError, RequestValidationError, HTTPException, Exception), explain)
