"""OpenAlex's API, within its documented limits."""

import logging
from dataclasses import dataclass
from threading import Event
from typing import Any

import httpx
import tenacity

from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.readers.openalex import is_cut_short

FIRST_CURSOR = "*"
PER_PAGE = 100
PAUSE_SECONDS = 0.125  # the lowest limit, with no key, is 10 requests a second
TIMEOUT_SECONDS = 30
ATTEMPTS = 6
LONGEST_RETRY_SECONDS = 120  # a longer wait is left to the caller, who can save first
DAY_SECONDS = 86_400
SELECTED = (
    "id,doi,title,publication_date,authorships,primary_location,referenced_works,"
    "abstract_inverted_index,keywords,mesh,biblio"
)

log = logging.getLogger(__name__)


class Refused(P2VError):
    """Asking again would not help."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Unavailable(P2VError):
    """Asking again may help, after `seconds` if the service said how many."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(frozen=True)
class Page:
    works: list[Fields]
    next_cursor: str | None
    count: int  # on all pages


class OpenAlex:
    def __init__(self, url: str, key: str, stop: Event) -> None:
        try:
            if httpx.URL(url).scheme not in ("http", "https"):
                raise httpx.InvalidURL("it must start with http:// or https://")
        except httpx.InvalidURL as error:
            raise P2VError(f"{url!r} is not the URL of an API: {error}.") from None
        self._http = httpx.Client(
            base_url=url,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=True,  # a merged work has moved
            headers={"User-Agent": "p2v-stream"},
        )
        self._key, self._stop = key, stop

    def close(self) -> None:
        self._http.close()

    def page(self, filter: str, cursor: str) -> Page:
        reply = self._get("works", filter=filter, cursor=cursor, per_page=PER_PAGE, select=SELECTED)
        try:
            works, meta = list(map(self._with_all_authors, reply["results"])), reply["meta"]
            return Page(works, meta["next_cursor"] if works else None, int(meta.get("count") or 0))
        except (AttributeError, LookupError, TypeError) as error:
            raise P2VError(f"{self._http.base_url} gave no page of works: {error!r}") from None

    def _with_all_authors(self, work: Fields) -> Fields:
        """A single work's list is never cut, and costs nothing to ask for."""
        if not is_cut_short(work):
            return work
        try:
            whole = self._get(f"works/{canonical_id(work['id'])}", select="authorships")
        except Refused:
            return work  # it has gone meanwhile, and the reader leaves a cut list out
        # With their affiliations, thousands of authors would pass the limit on an event.
        kept = ("author", "author_position", "raw_author_name")
        authorships = [{key: one.get(key) for key in kept} for one in whole["authorships"]]
        return work | {"authorships": authorships, "is_authors_truncated": None}

    def _get(self, path: str, **parameters: str | int) -> Any:
        def wait(state: tenacity.RetryCallState) -> float:
            return max(_error_of(state).seconds, 2.0 ** (state.attempt_number - 1))

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda e: isinstance(e, Unavailable) and e.seconds <= LONGEST_RETRY_SECONDS
            ),
            wait=wait,
            stop=tenacity.stop_after_attempt(ATTEMPTS) | tenacity.stop_when_event_set(self._stop),
            sleep=tenacity.sleep_using_event(self._stop),
            before_sleep=lambda s: log.warning("%s Trying again in %d s.", _error_of(s), wait(s)),
            reraise=True,
        )
        keyed = parameters | {"api_key": self._key} if self._key else parameters
        return retrying(self._request, path, keyed)

    def _request(self, path: str, parameters: dict[str, str | int]) -> Any:
        self._stop.wait(PAUSE_SECONDS)
        try:
            reply = self._http.get(path, params=parameters)
            if reply.is_success:
                return reply.json()
        except (httpx.HTTPError, ValueError) as error:
            raise Unavailable(f"OpenAlex gave no usable answer: {self._safe(error)}.") from None
        status, said = reply.status_code, self._safe(reply.text)
        message = f"OpenAlex answered {status}: {said}."
        # A filter that the plan lacks is refused with the status of a rate limit.
        if (status < 500 and status not in (403, 429)) or "upgrade required" in said.lower():
            raise Refused(message, status)
        # Too many requests in one second also leave none remaining, but ask for a short wait.
        seconds = _number(reply, "Retry-After")
        is_brief = seconds is not None and seconds <= LONGEST_RETRY_SECONDS
        if status == 429 and _number(reply, "X-RateLimit-Remaining") == 0 and not is_brief:
            hint = "" if self._key else " A free key in OPENALEX_API_KEY gives more."
            seconds = _number(reply, "X-RateLimit-Reset") or seconds
            raise Unavailable(f"OpenAlex's daily allowance is spent.{hint}", seconds or 0)
        raise Unavailable(message, seconds or 0)

    def _safe(self, said: object) -> str:
        """A reply may quote the request, which holds the key."""
        text = str(said).replace(self._key, "(key)") if self._key else str(said)
        return " ".join(text.split())[:300]


def _number(reply: httpx.Response, header: str) -> int | None:
    text = reply.headers.get(header, "")
    return min(int(text), DAY_SECONDS) if text.isdecimal() else None


def _error_of(state: tenacity.RetryCallState) -> Unavailable:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Unavailable)
    return error
