"""Requests that go one at a time, and are tried again."""

import datetime
import logging
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import TypeVar

import httpx
import tenacity

from p2v_stream.errors import P2VError

PAUSE_SECONDS = 0.125  # OpenAlex's lowest limit, with no key, is 10 requests a second
ATTEMPTS = 6
LONGEST_RETRY_SECONDS = 120  # a longer wait is left to the caller, who can save first
DAY_SECONDS = 86_400

Reply = TypeVar("Reply")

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


def client(url: str, timeout: float) -> httpx.Client:
    try:
        if httpx.URL(url).scheme not in ("http", "https"):
            raise httpx.InvalidURL("it must start with http:// or https://")
    except httpx.InvalidURL as error:
        raise P2VError(f"{url!r} is not the URL of an API: {error}.") from None
    headers = {"User-Agent": "p2v-stream"}
    return httpx.Client(base_url=url, timeout=timeout, follow_redirects=True, headers=headers)


def with_retries(request: Callable[[], Reply], stop: Event, pause: float = PAUSE_SECONDS) -> Reply:
    """Calls it after a pause, and again while it raises `Unavailable`."""

    def paced() -> Reply:
        stop.wait(pause)
        return request()

    def wait(state: tenacity.RetryCallState) -> float:
        return max(_error_of(state).seconds, 2.0 ** (state.attempt_number - 1))

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(
            lambda e: isinstance(e, Unavailable) and e.seconds <= LONGEST_RETRY_SECONDS
        ),
        wait=wait,
        stop=tenacity.stop_after_attempt(ATTEMPTS) | tenacity.stop_when_event_set(stop),
        sleep=tenacity.sleep_using_event(stop),
        before_sleep=lambda s: log.warning("%s Trying again in %d s.", _error_of(s), wait(s)),
        reraise=True,
    )
    return retrying(paced)


def number_in(reply: httpx.Response, header: str) -> int | None:
    text = reply.headers.get(header, "")
    return min(int(text), DAY_SECONDS) if text.isdecimal() else None


def retry_after(reply: httpx.Response) -> float | None:
    """In seconds. The header may give a time instead."""
    with suppress(ValueError, TypeError):
        time = parsedate_to_datetime(reply.headers.get("Retry-After", ""))
        left = time - datetime.datetime.now(datetime.UTC)
        return min(max(left.total_seconds(), 0), DAY_SECONDS)
    return number_in(reply, "Retry-After")


def _error_of(state: tenacity.RetryCallState) -> Unavailable:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, Unavailable)
    return error
