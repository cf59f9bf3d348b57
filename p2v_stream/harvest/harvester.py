"""Records are delivered before the bookmark passes them: a stop repeats some, and loses none."""

import datetime
import logging
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from pydantic_core import to_json

from p2v_stream.errors import P2VError
from p2v_stream.harvest.bookmark import FIRST_CURSOR, Bookmark
from p2v_stream.harvest.http import Unavailable
from p2v_stream.harvest.service import RecordPage, Service, StaleCursor

OUTAGE_SECONDS = 600

log = logging.getLogger(__name__)


@dataclass
class Harvester:
    """Fetches what a service lists, round after round."""

    service: Service
    progress: Path
    deliver: Callable[[Path], object]  # returns once a file of records is safely stored
    pages_at_once: int
    stop: Event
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
        bookmark = Bookmark.load(self.progress, self.service.filter)
        bookmark.round = bookmark.round or self.service.next_round(bookmark)
        while bookmark.round and not self.stop.is_set():
            self._deliver_some(bookmark)

    def _deliver_some(self, bookmark: Bookmark) -> None:
        fetched, failure = 0, None
        with tempfile.NamedTemporaryFile(prefix="harvest-", suffix=".jsonl") as file:
            for _ in range(self.pages_at_once):
                try:
                    page = self._turn_page(bookmark)
                except P2VError as error:
                    failure = error  # the pages before it are paid for, so they are delivered
                    break
                file.writelines(to_json(record) + b"\n" for record in page.records)
                fetched += len(page.records)
                if not bookmark.round or self.stop.is_set():
                    break
            if fetched:
                file.flush()
                self.deliver(Path(file.name))
                log.info("Delivered %s records.", f"{fetched:,}")
        if fetched or not failure or self._has_restarted:  # a stale cursor must not come back
            bookmark.save(self.progress)
        if failure:
            raise failure

    def _turn_page(self, bookmark: Bookmark) -> RecordPage:
        round = bookmark.round
        assert round
        try:
            page = self.service.page(round)
        except StaleCursor as error:
            if self._has_restarted:
                raise
            log.warning("%s The round starts again, as its cursor may be too old.", error)
            round.cursor, self._has_restarted = FIRST_CURSOR, True
            page = self.service.page(round)
        if round.cursor == FIRST_CURSOR and page.count is not None:
            log.info("%s records match %s", f"{page.count:,}", round.filter)
        if page.next_cursor:
            round.cursor = page.next_cursor
        else:
            bookmark.finish_round()
            self._has_restarted = False
        return page
