"""Works are delivered before the bookmark passes them: a stop repeats some, and loses none."""

import datetime
import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from pydantic_core import to_json

from p2v_stream.errors import P2VError
from p2v_stream.harvest.bookmark import Bookmark
from p2v_stream.harvest.openalex import FIRST_CURSOR, OpenAlex, Page, Refused, Unavailable

OUTAGE_SECONDS = 600

log = logging.getLogger(__name__)


@dataclass
class Harvester:
    """Fetches the works that match a filter, round after round."""

    service: OpenAlex
    filter: str
    progress: Path
    deliver: Callable[[Path], object]  # returns once a file of works is safely stored
    pages_at_once: int
    stop: Event
    by_update: bool = False
    _has_restarted: bool = False  # once a round, so that it cannot spend the allowance in a loop

    def follow(self, seconds_between: float) -> None:
        """Until stopped. It waits out an outage or a spent allowance."""
        while not self.stop.is_set():
            try:
                self.catch_up()
                seconds = seconds_between
            except Unavailable as error:
                log.warning("%s", error)
                seconds = error.seconds or OUTAGE_SECONDS
            if not self.stop.is_set():
                log.info("Asking again in %s.", datetime.timedelta(seconds=round(seconds)))
            self.stop.wait(seconds)

    def catch_up(self) -> None:
        """One round, or the rest of one."""
        bookmark = Bookmark.load(self.progress, self.filter)
        bookmark.begin_round(datetime.datetime.now(datetime.UTC).date(), self.by_update)
        while bookmark.round and not self.stop.is_set():
            self._deliver_some(bookmark)

    def _deliver_some(self, bookmark: Bookmark) -> None:
        fetched, failure = 0, None
        with tempfile.NamedTemporaryFile(prefix="openalex-", suffix=".jsonl") as works:
            for _ in range(self.pages_at_once):
                try:
                    page = self._turn_page(bookmark)
                except P2VError as error:
                    failure = error  # the pages before it are paid for, so they are delivered
                    break
                works.writelines(to_json(work) + b"\n" for work in page.works)
                fetched += len(page.works)
                if not bookmark.round or self.stop.is_set():
                    break
            if fetched:
                works.flush()
                self.deliver(Path(works.name))
                log.info("Delivered %s works.", f"{fetched:,}")
        if fetched or not failure or self._has_restarted:  # a stale cursor must not come back
            bookmark.save(self.progress)
        if failure:
            raise failure

    def _turn_page(self, bookmark: Bookmark) -> Page:
        round = bookmark.round
        assert round
        try:
            page = self.service.page(round.filter, round.cursor)
        except Refused as error:
            if error.status != 400 or round.cursor == FIRST_CURSOR or self._has_restarted:
                raise
            log.warning("%s The round starts again, as its cursor may be too old.", error)
            round.cursor, self._has_restarted = FIRST_CURSOR, True
            page = self.service.page(round.filter, round.cursor)
        if round.cursor == FIRST_CURSOR:
            log.info("%s works match %s", f"{page.count:,}", round.filter)
        if page.next_cursor:
            round.cursor = page.next_cursor
        else:
            bookmark.finish_round()
            self._has_restarted = False
        return page
