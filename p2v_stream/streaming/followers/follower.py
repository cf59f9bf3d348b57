"""Keeps a sink equal to the published table, at a cost in proportion to what the sink lacks."""

import logging
import random
from collections.abc import Iterator

import numpy as np

from p2v_stream.model.published import CHANGED, EDITED
from p2v_stream.storage.arrays import Rows, as_rows
from p2v_stream.streaming.followers.link import JobReport, Order
from p2v_stream.streaming.followers.replica import Replica
from p2v_stream.streaming.pacing import Every
from p2v_stream.streaming.sinks.sink import (
    Cursor,
    Names,
    Sink,
    SinkFailure,
    SinkFull,
    SinkOff,
    SinkPosition,
    SinkUpdate,
)

CHECK_SECONDS, PAPERS_CHECKED = 2, 8
NAMES_PER_WRITE = 1000

log = logging.getLogger(__name__)


class Follower:
    """Each step writes some removals, some edits and some moves, so none starves the others.

    A sink whose position is unknown, or not of this table's past, is cleared of the keys that the
    library lacks and then filled. Edits and removals do not wait for that.
    """

    def __init__(self, sink: Sink, replica: Replica, advances: bool = True) -> None:
        self._sink, self._replica, self._advances = sink, replica, advances
        self._stored: SinkPosition | None = None  # as the sink last held it
        self._position: SinkPosition | None = None
        self._deleted_to = 0  # how far deletions have gone ahead, while the sink is full
        self._pages: Iterator[Names] | None = None
        self._checking, self._problem = Every(CHECK_SECONDS), ""
        self._report = JobReport()

    def step(self, order: Order) -> dict[str, JobReport]:
        try:
            if self._sink.is_allowed(order.permit):
                self._report = self._follow(order)
                self._problem = ""
            else:
                self._advance()  # so that it misses no removal
                self._report = JobReport(*self._report[:2], is_off=self._report.is_off)
        except SinkFailure as error:
            self._report = self._fail(error)
        return {self._sink.name: self._report}

    def _follow(self, order: Order) -> JobReport:
        # The sink is read first: whatever it holds, the journal has by then.
        sink, stored = self._sink, self._sink.position(order.permit)
        if stored != self._stored:
            self._stored, self._position, self._pages = stored, stored, None
        direct, page = sink.written_by_trainer(), next(self._pages, None) if self._pages else None
        is_cleared = bool(self._pages) and page is None
        self._advance()
        if not (position := self._position) or not self._can_go_on(position):
            position, page, is_cleared = self._begin_fill(), None, False
            log.info("Writing all %d papers to %s", self._replica.model.table.n_papers, sink.name)
        if is_cleared:
            position, self._pages = position.model_copy(update={"is_cleared": True}), None
        elif not position.is_cleared:
            self._pages = self._pages or iter(sink.names())
        update = self._next_update(position, self._strays(page, direct))
        if update.after != self._stored or any(update.names):
            self._write(update)
        return self._reported(update, order)

    def _advance(self) -> None:
        if self._advances:
            self._replica.advance()

    def _can_go_on(self, position: SinkPosition) -> bool:
        replica = self._replica
        is_ours = replica.model.table.has_passed(position.run, position.version)
        return is_ours and replica.knows_removals(position.removals)

    def _begin_fill(self) -> SinkPosition:
        model = self._replica.model
        notes, version = self._sink.prepare_fill(model, self._position), model.table.version
        self._pages = None
        self._position = SinkPosition(
            space=model.space,
            run=model.table.run,
            version=version,
            removals=version,
            edits=Cursor(since=version),
            moves=Cursor(since=0),
            notes=notes,
            serial=self._stored.serial + 1 if self._stored else 0,
        )
        return self._position

    def _strays(self, page: Names | None, direct: list[tuple[str, int]]) -> Names:
        """Keys that the library lacks, and first vectors that may have come after a later write."""
        model, (ids, authors, aliases) = self._replica.model, page or Names([], [])
        library, own = model.library, model.library.ids.find_own

        def is_latest(name: str, version: int) -> bool:
            row = own(name)
            return row is not None and model.table.versions(as_rows([row]))[0] == version

        return Names(
            [name for name in ids if not library.ids.is_paper(name)]
            + [name for name in aliases if library.ids.find_paper(name) in (None, own(name))]
            + [name for name, version in direct if not is_latest(name, version)],
            [key for key in authors if key not in library.authors.keys],
        )

    def _next_update(self, position: SinkPosition, strays: Names) -> SinkUpdate:
        model = self._replica.model
        since = max(position.removals, self._deleted_to)
        names, removals = self._replica.removals(since, NAMES_PER_WRITE)
        edited, edits = self._next_rows(position.edits, EDITED)
        moved, moves = as_rows([]), position.moves
        if position.is_cleared:
            moved, moves = self._next_rows(position.moves, CHANGED)
            if position.is_filled:
                moved = moved[~model.table.was_last_edited(moved)]
            moved = np.setdiff1d(moved, edited, assume_unique=True)
        before = position.model_copy(
            update={"run": model.table.run, "version": model.table.version}
        )
        after = before.model_copy(update={"removals": removals, "edits": edits, "moves": moves})
        names = Names(names.ids + strays.ids, names.authors + strays.authors)
        return SinkUpdate(model, before, after, names, edited, moved)

    def _next_rows(self, cursor: Cursor, column: int) -> tuple[Rows, Cursor]:
        table = self._replica.model.table
        until = cursor.until or table.version
        rows, row = table.since(cursor.since, column, cursor.row, self._sink.rows_per_write)
        if row is None:
            return rows, Cursor(since=until)
        return rows, Cursor(since=cursor.since, until=until, row=row)

    def _write(self, update: SinkUpdate) -> None:
        before, removals = update.before, update.after.removals
        kept = before.removals if self._deleted_to else removals  # their other writes are due
        update.after = update.after.model_copy(
            update={"serial": before.serial + 1, "removals": kept}
        )
        try:
            self._sink.write(update)
        except SinkFull:
            self._position, self._deleted_to = before, removals
            raise
        self._stored, self._position, self._deleted_to = update.after, update.after, 0

    def _reported(self, update: SinkUpdate, order: Order) -> JobReport:
        model, position = update.model, update.after
        edits = min(position.edits.since, position.removals) * self._sink.is_whole(position)
        moves = min(position.moves.since, edits)
        if edits == model.table.version and position.is_filled:
            if is_lost := self._checking.is_due() and not self._is_intact():
                log.warning("%s has lost papers, so all are written again.", self._sink.name)
            if is_lost or self._sink.is_outdated(model, position):
                self._begin_fill()
                return JobReport(0 if is_lost else edits, is_busy=True)
            self._sink.announce(model, order.provisional)
        n_written = len(update.edited) + len(update.moved)
        # While papers arrive, moves wait for the next order and leave the server to first vectors.
        is_busy = edits < model.table.version or moves < edits
        is_yielding = len(update.edited) > 0 and not position.edits.row
        return JobReport(edits, moves, n_written, is_busy and not is_yielding)

    def _is_intact(self) -> bool:
        model = self._replica.model
        n_rows, names = len(model.library.ids), model.library.ids.names
        rows = as_rows(random.sample(range(n_rows), min(n_rows, PAPERS_CHECKED)))
        sample = [names[row] for row in rows[model.table.holds(rows)].tolist()]
        return self._sink.is_intact(model, sample)

    def _fail(self, error: SinkFailure) -> JobReport:
        if isinstance(error, SinkOff):
            return JobReport(is_off=True)
        if str(error) != self._problem:
            log.warning(
                "%s Training goes on, and %s catches up once it can.", error, self._sink.name
            )
        self._problem, is_clearing = str(error), bool(self._pages)
        if not isinstance(error, SinkFull):
            self._sink.close()
            self._pages, is_clearing = None, False
            self._advance()
        return JobReport(*self._report[:2], is_busy=is_clearing, is_failing=True)
