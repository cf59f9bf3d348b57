"""Any repository that speaks OAI-PMH 2.0."""

import datetime
import hashlib
import logging
import re
import sys
from collections.abc import Iterator
from functools import partial
from threading import Event
from urllib.parse import parse_qsl, urlencode
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

import httpx

from p2v_stream.errors import P2VError
from p2v_stream.harvest.bookmark import FIRST_CURSOR, Bookmark, Round
from p2v_stream.harvest.http import (
    PAUSE_SECONDS,
    Refused,
    Unavailable,
    client,
    retry_after,
    with_retries,
)
from p2v_stream.harvest.oai_records import FORMATS, event_of
from p2v_stream.harvest.service import RecordPage, StaleCursor

TIMEOUT_SECONDS = 120  # repositories make a page as they are asked for it
LOOK_BACK = datetime.timedelta(2)  # a nightly index lists records late, and out of order
SECOND = datetime.timedelta(seconds=1)
ARXIV_PAUSE_SECONDS = 3  # by its terms of use
SETS_SHOWN = 30
_ASKED = {"verb", "metadataPrefix", "set", "from", "until", "resumptionToken", "identifier"}
_ARXIV = re.compile(r"arXiv(Raw)?$|oai:arXiv\.org:|https?://([\w-]+\.)*arxiv\.org\b", re.I)
_SELF_DESCRIPTIONS = (
    "{*}request",
    "*/{*}repositoryName",
    "*/{*}baseURL",
    "*/*/{*}metadataPrefix",
    "*/*/{*}header/{*}identifier",
)
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(x[0-9a-fA-F]{1,8}|[0-9]{1,8});")

log = logging.getLogger(__name__)


class OaiError(P2VError):
    def __init__(self, code: str, said: str) -> None:
        super().__init__(f"The repository answered {code}: {' '.join(said.split())[:300]}.")
        self.code = code


class OaiRepository:
    """Follows one set, or all. Without a `prefix`, it takes the richest format on offer."""

    format = "events"

    def __init__(
        self,
        url: str,
        set_spec: str | None,
        prefix: str | None,
        since: datetime.date | None,
        stop: Event,
    ) -> None:
        self._http, self._stop = client(url, TIMEOUT_SECONDS), stop
        # An address that was copied from a browser has a request in it.
        given = httpx.URL(url)
        self._own = {name: value for name, value in given.params.items() if name not in _ASKED}
        self._url = given.copy_with(query=None)
        self._pause = ARXIV_PAUSE_SECONDS if _ARXIV.match(url) else PAUSE_SECONDS
        self._set, self._prefix, self._since = set_spec or given.params.get("set"), prefix, since
        followed = self._own | {"set": self._set, "metadataPrefix": prefix, "from": since}
        self.filter = f"{self._url}?{urlencode({k: v for k, v in followed.items() if v})}"

    def close(self) -> None:
        self._http.close()

    def next_round(self, bookmark: Bookmark) -> Round:
        """It goes on from the newest record seen, so an index may be any number of days behind.

        Times are the repository's own, so this machine's clock does not matter.
        """
        identity = self._ask("Identify")
        if not bookmark.last_round and identity.findtext(".//{*}deletedRecord") == "no":
            log.warning("The repository does not report deletions, so its papers will stay.")
        since, newest = self._since and str(self._since), None
        if bookmark.last_round_at:
            newest = bookmark.newest or bookmark.last_round_at - LOOK_BACK
            has_seconds = "T" in identity.findtext(".//{*}granularity", "")
            form = "%Y-%m-%dT%H:%M:%SZ" if has_seconds else "%Y-%m-%d"
            since = max(_next_start(newest, bookmark.last_round_at).strftime(form), since or "")
        asked = {"metadataPrefix": self._prefix or self._best_prefix(), "set": self._set}
        query = urlencode({k: v for k, v in (asked | {"from": since}).items() if v})
        if self._set and not bookmark.last_round:
            self._check_set(self._set)
        began = _time_of(identity).date()
        return Round(filter=query, began=began, newest=newest, repeats=bookmark.repeats)

    def page(self, round: Round) -> RecordPage:
        """Notes in the round how far the repository has got."""
        is_first = round.cursor == FIRST_CURSOR
        asked = dict(parse_qsl(round.filter)) if is_first else {"resumptionToken": round.cursor}
        try:
            reply = self._ask("ListRecords", **asked)
        except OaiError as error:
            raise StaleCursor(str(error)) if error.code == "badResumptionToken" else error from None
        if is_first:
            round.began_at = _time_of(reply)  # not that of Identify, which may come from a cache
        token = reply.find("{*}ListRecords/{*}resumptionToken")
        size = "" if token is None else token.get("completeListSize", "")
        if (cursor := _token_of(reply)) == round.cursor:
            raise P2VError("The repository gave the same resumption token again, so it never ends.")
        events = list(map(event_of, _new_records(reply, round)))
        return RecordPage(events, cursor, int(size) if size.isdecimal() else None)

    def _best_prefix(self) -> str:
        listed = self._ask("ListMetadataFormats").iterfind(".//{*}metadataPrefix")
        offered = {(prefix.text or "").strip() for prefix in listed}
        return next((prefix for prefix in FORMATS if prefix in offered), "oai_dc")

    def _check_set(self, wanted: str) -> None:
        """A mistyped one would only match no record."""
        known = []
        for spec in self._sets():
            if spec == wanted or spec.startswith(f"{wanted}:"):
                return
            known.append(spec)
        shown = ", ".join(known[:SETS_SHOWN]) + ", …" * (len(known) > SETS_SHOWN)
        raise P2VError(f"The repository has no set {wanted!r}. Its sets are: {shown or 'none'}.")

    def _sets(self) -> Iterator[str]:
        asked: dict[str, str] | None = {}
        while asked is not None:
            reply = self._ask("ListSets", **asked)
            yield from ((spec.text or "").strip() for spec in reply.iterfind(".//{*}setSpec"))
            token = _token_of(reply)
            asked = {"resumptionToken": token} if token and token not in asked.values() else None

    def _ask(self, verb: str, **arguments: str) -> Element:
        asked = self._own | {"verb": verb} | arguments
        reply = with_retries(partial(self._request, asked), self._stop, self._pause)
        if any(_ARXIV.match(reply.findtext(path, "").strip()) for path in _SELF_DESCRIPTIONS):
            self._pause = ARXIV_PAUSE_SECONDS  # it may be behind a proxy
        error = reply.find("{*}error")
        if error is not None and error.get("code") != "noRecordsMatch":
            raise OaiError(error.get("code", "an error"), error.text or "no reason given")
        return reply

    def _request(self, asked: dict[str, str]) -> Element:
        try:
            reply = self._http.get(self._url, params=asked)
        except httpx.HTTPError as error:
            raise Unavailable(f"{self._url} gave no answer: {error}.") from None
        status, problem = reply.status_code, "it is another kind of XML"
        if status >= 500 or status == 429:
            raise Unavailable(f"{self._url} answered {status}.", retry_after(reply) or 0)
        try:
            root = fromstring(_well_formed(reply.text))
            if root.tag.endswith("OAI-PMH"):  # some send the protocol's errors with a 4xx
                return root
        except ParseError as error:
            problem = str(error)
            if b"<OAI-PMH" in reply.content[:2000]:
                raise Unavailable(f"{self._url} sent a page that is not XML: {error}.") from None
        cause = f"its answer is not OAI-PMH ({problem})" if reply.is_success else f"status {status}"
        raise Refused(f"{self._url} is not the base URL of an open repository: {cause}.", status)


def _new_records(reply: Element, round: Round) -> list[Element]:
    """Rounds overlap, and a record that came again would undo a user's correction or deletion."""
    now, listed, new = _time_of(reply), round.listed or {}, []
    for record in reply.iterfind("{*}ListRecords/{*}record"):
        record.tail = None
        fingerprint = hashlib.sha256(tostring(record)).hexdigest()[:16]
        if fingerprint not in (round.repeats or ()):
            new.append(record)
        try:
            stamp = _in_utc(record.findtext("{*}header/{*}datestamp", "").strip())
        except (ValueError, OverflowError):
            continue
        listed.setdefault(stamp.date(), set()).add(fingerprint)
        if stamp <= now:
            round.newest = max(stamp, round.newest or stamp)
    if round.newest:
        start = _next_start(round.newest, round.began_at or now).date()
        listed = {day: listed[day] for day in listed if day >= start}
    round.listed = listed
    return new


def _next_start(newest: datetime.datetime, began_at: datetime.datetime) -> datetime.datetime:
    return min(newest + SECOND, began_at - LOOK_BACK)


def _well_formed(page: str) -> str:
    """Without the characters that XML forbids, or one pasted abstract would end a harvest."""

    def allowed(reference: re.Match[str]) -> str:
        code = int(reference[1].removeprefix("x"), 16 if "x" in reference[1] else 10)
        return " " if code > sys.maxunicode or _NOT_IN_XML.match(chr(code)) else reference[0]

    return _NOT_IN_XML.sub(" ", _REFERENCE.sub(allowed, page))


def _time_of(reply: Element) -> datetime.datetime:
    text = reply.findtext("{*}responseDate", "").strip()
    try:
        return _in_utc(text)
    except ValueError:
        raise P2VError(f"The repository's responseDate, {text[:40]!r}, is not a time.") from None


def _in_utc(text: str) -> datetime.datetime:
    time = datetime.datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or datetime.UTC).astimezone(datetime.UTC)


def _token_of(reply: Element) -> str | None:
    """The last page of several has an empty one."""
    return reply.findtext("*/{*}resumptionToken", "").strip() or None
