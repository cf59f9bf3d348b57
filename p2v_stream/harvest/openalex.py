"""OpenAlex's API, within its documented limits."""

import datetime
from functools import partial
from threading import Event
from typing import Any

import httpx

from p2v_stream.errors import P2VError
from p2v_stream.events.ids import canonical_id
from p2v_stream.formats.raw_event import Fields
from p2v_stream.formats.readers.openalex import is_cut_short
from p2v_stream.harvest.bookmark import FIRST_CURSOR, Bookmark, Round
from p2v_stream.harvest.http import (
    LONGEST_RETRY_SECONDS,
    Refused,
    Unavailable,
    client,
    number_in,
    retry_after,
    with_retries,
)
from p2v_stream.harvest.service import RecordPage, StaleCursor

PER_PAGE = 100
TIMEOUT_SECONDS = 30
SELECTED = (
    "id,doi,title,publication_date,authorships,primary_location,referenced_works,"
    "abstract_inverted_index,keywords,mesh,biblio,type,language"
)
# Only paid plans may ask what was updated. Others ask what was published lately, and now and then
# for everything, since a work can be listed long after its date.
LOOK_BACK = datetime.timedelta(60)
LOOK_BACK_FOR_UPDATES = datetime.timedelta(1)
BETWEEN_FULL_ROUNDS = datetime.timedelta(30)


class OpenAlex:
    format = "openalex"

    def __init__(self, url: str, key: str, filter: str, by_update: bool, stop: Event) -> None:
        self._http, self._key, self._stop = client(url, TIMEOUT_SECONDS), key, stop
        self.filter, self.by_update = filter, by_update

    def close(self) -> None:
        self._http.close()

    def next_round(self, bookmark: Bookmark) -> Round:
        today, narrowing = datetime.datetime.now(datetime.UTC).date(), ""
        if (last := bookmark.last_round) and bookmark.last_full_round:
            if self.by_update:
                narrowing = f",from_updated_date:{last - LOOK_BACK_FOR_UPDATES}"
            elif today - bookmark.last_full_round < BETWEEN_FULL_ROUNDS:
                narrowing = f",from_publication_date:{last - LOOK_BACK}"
        return Round(filter=self.filter + narrowing, began=today)

    def page(self, round: Round) -> RecordPage:
        asked = {"filter": round.filter, "cursor": round.cursor, "select": SELECTED}
        try:
            reply = self._get("works", per_page=PER_PAGE, **asked)
        except Refused as error:
            is_stale = error.status == 400 and round.cursor != FIRST_CURSOR
            raise StaleCursor(str(error)) if is_stale else error from None
        try:
            works, meta = list(map(self._with_all_authors, reply["results"])), reply["meta"]
            return RecordPage(
                works, meta["next_cursor"] if works else None, int(meta.get("count") or 0)
            )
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
        keyed = parameters | {"api_key": self._key} if self._key else parameters
        return with_retries(partial(self._request, path, keyed), self._stop)

    def _request(self, path: str, parameters: dict[str, str | int]) -> Any:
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
        seconds = retry_after(reply)
        is_brief = seconds is not None and seconds <= LONGEST_RETRY_SECONDS
        if status == 429 and number_in(reply, "X-RateLimit-Remaining") == 0 and not is_brief:
            hint = "" if self._key else " A free key in OPENALEX_API_KEY gives more."
            seconds = number_in(reply, "X-RateLimit-Reset") or seconds
            raise Unavailable(f"OpenAlex's daily allowance is spent.{hint}", seconds or 0)
        raise Unavailable(message, seconds or 0)

    def _safe(self, said: object) -> str:
        """A reply may quote the request, which holds the key."""
        text = str(said).replace(self._key, "(key)") if self._key else str(said)
        return " ".join(text.split())[:300]
