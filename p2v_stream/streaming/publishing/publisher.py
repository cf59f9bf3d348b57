"""Keeps a sink equal to the library: new papers at once, and the rest in snapshots."""

import logging
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import Enum, auto
from itertools import chain, islice

import numpy as np

from p2v_stream.library.changes import Changes
from p2v_stream.storage.arrays import Mask, Rows, as_rows, in_blocks
from p2v_stream.storage.store import Store
from p2v_stream.streaming.pacing import Every
from p2v_stream.streaming.publishing.backlog import Backlog, Unsent
from p2v_stream.streaming.publishing.fingerprints import Fingerprints
from p2v_stream.streaming.publishing.source import RecordSource
from p2v_stream.streaming.sinks.sink import Papers, Records, Sink, SinkFailure, SinkFull

ROWS_PER_STEP, KEYS_PER_STEP = 128, 512
ROWS_SPOT_CHECKED = 16
FORECASTS_SECONDS = 0.25

log = logging.getLogger(__name__)


class _Access(Enum):
    NONE = auto()
    DELETIONS = auto()  # the sink is full
    ALL = auto()


class Publisher:
    """A snapshot is one pass over the library, in short steps, that sends what has changed.

    On start, and after any failure, the publisher does not know what the sink holds. Its next
    snapshot compares the two, writes what differs and deletes what is gone.

    The library may change whenever the sink waits for its server. Each such change is in the
    backlog, which is sent later, and so corrects whatever was read too early.
    """

    def __init__(self, source: RecordSource, sink: Sink, store: Store) -> None:
        self._source, self._sink, self.name, self.close = source, sink, sink.name, sink.close
        width = source.summary().dimension + 2
        self._papers, self._authors = Fingerprints(store, width), Fingerprints(store, width)
        self._forecasts = Fingerprints(store, 3)  # apart, as they are unknown until one is fitted
        self._awaiting_forecasts: list[int] = []
        self._last_arrival, self._late_forecasts = 0.0, Every(FORECASTS_SECONDS)
        self._backlog, self._came_alone = Backlog(), False
        self._access = _Access.NONE
        self._steps: Iterator[None] | None = None
        self._may_write = False
        self._failure: str | None = None  # the last one, until the sink has caught up
        self._unknown_since: float | None = time.time()  # while a comparison is needed
        self.n_written = 0  # papers
        self.is_complete = False  # whether a snapshot has ended since the sink was last reset

    @property
    def connected(self) -> bool:
        return self._access is _Access.ALL

    @property
    def healthy(self) -> bool:
        return self.connected and not self._failure

    @property
    def waiting(self) -> bool:
        """For permission to write, and not for the sink to come back."""
        return not (self._may_write or self._failure)

    @property
    def busy(self) -> bool:
        """Whether `step` has work."""
        return self._steps is not None

    @property
    def has_backlog(self) -> bool:
        """Whether `publish` has work."""
        return bool(self._backlog)

    @property
    def behind_since(self) -> float | None:
        """The last time that the sink was known to have every paper, correction and deletion."""
        return self._unknown_since or self._backlog.since

    @property
    def needs_maintenance(self) -> bool:
        return self.connected and self._sink.needs_maintenance

    @property
    def seconds_since_arrival(self) -> float:
        return time.monotonic() - self._last_arrival

    def check(self) -> None:
        """Starts a comparison, unless the sink holds what was written last."""
        self._may_write = False
        with self._outages():
            self._may_write = self._sink.may_write()
            if not self._may_write:
                self._lose_track()
                self._failure = None
            elif not (self.connected and self._is_intact()):
                if self.connected:  # a full sink goes on with its deletions until the reset works
                    self._lose_track()
                self._sink.reset()
                self._backlog.clear()
                count = self._source.n_papers
                log.info("Publishing to %s whatever it lacks of %d papers", self.name, count)
                for fingerprints in (self._papers, self._authors, self._forecasts):
                    fingerprints.clear()
                self._access, self.is_complete = _Access.ALL, False
                self._steps = chain(self._mend_aliases(), self._delete_orphans(), self._snapshot())

    def queue(self, changes: Changes, when_sent: Callable[[], None] | None = None) -> None:
        """Notes a batch for `publish`. It never waits, and may be called while another does."""
        self._came_alone = self.seconds_since_arrival > FORECASTS_SECONDS
        self._last_arrival = time.monotonic()
        if self._access is not _Access.NONE:
            self._backlog.add(changes, when_sent)
            if self._backlog.has_overflowed:
                self._unknown_since = self.behind_since or time.time()

    def publish(self) -> None:
        """Sends the oldest new and corrected papers, deletions and aliases, in one commit."""
        if self._backlog:
            with self._outages():
                self._send_oldest()

    def late_forecasts_are_due(self) -> bool:
        return bool(self._awaiting_forecasts) and self._late_forecasts.is_due()

    def publish_late_forecasts(self) -> None:
        """In a busy stream papers get their vectors first, and their forecasts in groups."""
        rows, self._awaiting_forecasts = as_rows(np.unique(self._awaiting_forecasts)), []
        if self.connected and self._source.has_forecasts:
            with self._outages():
                self._send_papers(rows, with_forecasts=True)
                self._sink.commit()

    def begin_snapshot(self) -> None:
        if self.connected and not self.busy:
            self._steps = self._snapshot()

    def step(self) -> bool:
        """Does so little that arrivals need not wait. Returns True if a snapshot has ended."""
        with self._outages():
            if self._steps and next(self._steps, StopIteration):
                self._steps = None
                if self.connected and not self._backlog.has_overflowed:
                    self._failure, self._unknown_since, self.is_complete = None, None, True
                    return True
        return False

    def maintain(self) -> None:
        if self.connected:
            with self._outages():
                self._sink.maintain()

    def _snapshot(self) -> Iterator[None]:
        for rows in in_blocks(self._source.n_rows, ROWS_PER_STEP):
            self._send_papers(rows, with_forecasts=True, compare=True)
            self._sink.commit()
            yield
        n_author_rows = self._source.n_author_rows if "author" in self._sink.kinds else 0
        for rows in in_blocks(n_author_rows, ROWS_PER_STEP):
            authors, in_use, identities = self._source.authors(rows)
            numbers = np.column_stack([authors.vectors, identities])
            self._upsert_if_different(authors, *self._authors.update(in_use, numbers))
            self._sink.commit()
            yield
        summary, n_unsent = self._source.summary(), len(self._backlog)
        while n_unsent > 0:  # the summary counts these
            n_unsent -= self._send_oldest()
        self._sink.commit(summary)

    def _mend_aliases(self) -> Iterator[None]:
        """Before orphans go, so that the id of a merged paper always reaches a vector."""
        n_rows = self._source.n_rows if "alias" in self._sink.kinds else 0
        for rows in in_blocks(n_rows, KEYS_PER_STEP):
            if (aliases := self._source.aliases_of(rows)).keys:
                self._upsert(aliases.where(self._sink.differs(aliases)))
                self._sink.commit()
            yield

    def _delete_orphans(self) -> Iterator[None]:
        """Those are the sink's keys that the library no longer has."""
        for kind in self._sink.kinds:
            held = self._sink.keys(kind)
            while keys := list(islice(held, KEYS_PER_STEP)):
                self._sink.delete(kind, self._source.absent(kind, keys))
                self._sink.commit()
                yield

    def _send_oldest(self) -> int:
        """Returns how many batches it has sent."""
        unsent, n_batches = self._backlog.oldest()
        arrivals = self._send_records(unsent) if self.connected else None
        for kind in reversed(self._sink.kinds):
            names = unsent.authors_gone if kind == "author" else unsent.renamed
            self._sink.delete(kind, self._source.absent(kind, names))
        self._sink.commit()
        self._backlog.drop(n_batches)
        if arrivals:  # afterwards, so that their first vectors do not wait for it
            self._forecasts.forget(arrivals.rows)  # a row may have been another paper's
            self._update_fingerprints(arrivals)
        if self.connected:
            for call in unsent.when_sent:
                call()
        return n_batches

    def _send_records(self, unsent: Unsent) -> Papers | None:
        """Returns the arrivals."""
        arrivals = self._send_arrivals(unsent.arrived)
        if self._sink.holds_fields and len(unsent.rewritten):
            papers, _, _ = self._update_fingerprints(self._source.papers(unsent.rewritten))
            self._upsert(replace(papers, are_rewritten=True))
        self._send_papers(unsent.corrected)
        if "alias" in self._sink.kinds:
            self._upsert(self._source.aliases_among(unsent.renamed))
        return arrivals

    def _send_arrivals(self, rows: Rows) -> Papers | None:
        if not len(rows):
            return None
        at_once = self._came_alone or len(rows) >= ROWS_PER_STEP
        if self._source.has_forecasts and not at_once:
            self._awaiting_forecasts += rows.tolist()
        papers = self._source.papers(rows, at_once and self._source.has_forecasts, are_new=True)
        self._upsert(papers)
        return papers

    def _send_papers(self, rows: Rows, with_forecasts: bool = False, compare: bool = False) -> None:
        """Sends those that have changed. Where that is unknown, `compare` asks the sink first."""
        if not len(rows):
            return
        papers, changed, unknown = self._update_fingerprints(
            self._source.papers(rows, with_forecasts)
        )
        changed &= self._sink.has_moved(papers)
        if compare:
            self._upsert_if_different(papers, changed, unknown)
        else:
            self._upsert(papers.where(changed | unknown))

    def _update_fingerprints(self, papers: Papers) -> tuple[Papers, Mask, Mask]:
        """Returns the records to send from, those that have changed, and those that may have."""
        numbers = np.column_stack([papers.vectors, papers.boosts, papers.blank])
        changed, unknown = self._papers.update(papers.rows, numbers)
        if papers.forecasts is None:
            return papers, changed, unknown
        forecast_changed, forecast_unknown = self._forecasts.update(papers.rows, papers.forecasts)
        if not (papers.forecasts.size or forecast_changed.any() or forecast_unknown.any()):
            papers = replace(papers, forecasts=None)  # the sink has none left to remove
        return papers, changed | forecast_changed, unknown | forecast_unknown

    def _upsert_if_different(self, records: Records, changed: Mask, unknown: Mask) -> None:
        if (asked := unknown & ~changed).any():
            changed[asked] = self._sink.differs(records.where(asked))
        self._upsert(records.where(changed))

    def _upsert(self, records: Records) -> None:
        if records.keys:
            self._sink.upsert(records)
            self.n_written += len(records.keys) * isinstance(records, Papers)

    def _is_intact(self) -> bool:
        if self._backlog.has_overflowed:
            return False
        n_rows = self._source.n_rows if self.is_complete else 0
        rows = as_rows(random.sample(range(n_rows), min(n_rows, ROWS_SPOT_CHECKED)))
        papers = self._source.paper_ids(as_rows(np.setdiff1d(rows, self._backlog.arrivals())))
        return self._sink.is_intact(papers, None if self._backlog else self._source.n_papers)

    def _lose_track(self) -> None:
        """Nothing is sent until a comparison, which makes the backlog needless."""
        self._unknown_since = self.behind_since or time.time()
        self._access, self._steps = _Access.NONE, None
        self._backlog.clear()

    @contextmanager
    def _outages(self) -> Iterator[None]:
        try:
            yield
        except SinkFailure as error:
            if str(error) != self._failure:
                name = self.name
                log.warning("%s Training goes on, and %s catches up once it can.", error, name)
            self._failure = str(error)
            if not isinstance(error, SinkFull):
                self._lose_track()
            elif self._access is not _Access.DELETIONS:
                self._lose_track()
                self._access, self._steps = _Access.DELETIONS, self._delete_orphans()
