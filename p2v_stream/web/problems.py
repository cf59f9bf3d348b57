"""Every failure as a status, a code and a sentence."""

import logging
from collections.abc import Mapping
from typing import Any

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
_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "no_such_route",
    405: "no_such_route",
    413: "too_large",
}
# What is wrong with a value, by the type of pydantic's error.
_FAULTS = {
    "missing": "is missing",
    "extra_forbidden": "is no key of this route's body",
    "string_too_short": "is empty",
    "too_short": "is empty",
    "string_too_long": "is longer than {max_length:,} characters",
    "too_long": "has more than {max_length:,} values",
    "greater_than": "must be more than {gt:,}",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than_equal": "must be at most {le:,}",
    "literal_error": "must be {expected}",
    "json_invalid": "is not valid JSON",
    "string_type": "must be text",
    "list_type": "must be a list",
    "value_error": "{error}",
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "must be a whole number"),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "must be a number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "must be true or false"),
    **dict.fromkeys(("model_attributes_type", "model_type", "dict_type"), "must be a JSON object"),
}

log = logging.getLogger(__name__)


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    return JSONResponse({"code": code, "detail": detail}, status, headers)


async def explain(request: Request, error: Exception) -> JSONResponse:
    match error:
        case Damaged() | NotFinite():  # no fault of the client's, who must not see our paths
            log.error("%s", error)
        case P2VError():
            status, code = next(_OURS[kind] for kind in _OURS if isinstance(error, kind))
            return problem(status, code, str(error), {"Retry-After": "1"} if status == 503 else {})
        case RequestValidationError():
            faults = (_fault(request, fault) for fault in error.errors()[:3])
            return problem(422, "invalid_request", " ".join(faults))
        case HTTPException():
            code = _CODES.get(error.status_code, "invalid_request")
            return problem(error.status_code, code, _refusal(request, error), error.headers)
    return problem(500, "failed", "The server failed. See its log.")


def _fault(request: Request, fault: Mapping[str, Any]) -> str:
    place, *path = fault["loc"]
    wrong = _FAULTS.get(fault["type"], "has a value that cannot be used").format(
        **fault.get("ctx", {})
    )
    if place == "body" and (not path or fault["type"] == "json_invalid"):
        is_json = "json" in request.headers.get("Content-Type", "")
        return f"The body {wrong}." + " Send it as `Content-Type: application/json`." * (
            not is_json
        )
    name = ".".join(step for step in path if isinstance(step, str))
    if place == "query" and fault["type"] == "missing":
        return f"`{name}` is missing. Add `{name}=…` to the address."
    return f"`{name}` {wrong.rstrip('.')}."


def _refusal(request: Request, error: HTTPException) -> str:
    match error.status_code:
        case 404:
            return "Nothing has this address. /docs lists the routes."
        case 405:
            return f"This route does not take {request.method}. /docs lists the routes."
    return error.detail


HANDLERS = dict.fromkeys((P2VError, RequestValidationError, HTTPException, Exception), explain)
