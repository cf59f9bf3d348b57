"""One run of `p2v train`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypedDict

from p2v_stream.alerts.matcher import match_waiting
from p2v_stream.embedded.encoding import with_embeddings
from p2v_stream.embedded.overwrites import OverwriteGuard
from p2v_stream.embedded.summary import RunCounter, Summary
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Rejection
from p2v_stream.events.schema import InvalidEvent, Paper, parse_event
from p2v_stream.formats.files.input_file import DamagedFile
from p2v_stream.formats.reading import Reading
from p2v_stream.library.columns import Columns, Prepared, count_events
from p2v_stream.model import feeding
from p2v_stream.model.engine import Engine
from p2v_stream.model.feeding import Progress
from p2v_stream.model.holding import StoredSample
from p2v_stream.settings import Settings
from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.rejected import RejectedFile, SetAside
from p2v_stream.state.run import Run

JOURNALED_TOGETHER = feeding.LOADED_TOGETHER


class Report(TypedDict):
    """What one call of `train` read.

    Attributes
    ----------
    events, rejected
        How many events were read, and how many records were set aside.
    """

    events: int
    rejected: int


class Outcome(NamedTuple):
    """What was read, and why a file could not be read to its end."""

    summary: Summary
    damage: str | None

    def checked(self) -> Summary:
        """For when the run has been saved."""
        if self.damage:
            raise P2VError(f"{self.damage}. The {self.summary['events']:,} other events are saved.")
        return self.summary


def train_and_save(
    folder: StateFolder,
    state: State,
    reading: Reading,
    progress: Progress,
    is_first_batch: bool = False,
) -> Summary:
    """The caller holds the lock. A new library's first batch is all loaded before it is trained."""
    engine, feed = state.engine, feeding.load if is_first_batch else feeding.stream
    stored = StoredSample(engine)
    with Run(folder, state) as run:
        outcome = read_into(run, engine, reading, reading.deltas(), feed, progress)
        if is_first_batch:
            engine.restart(engine.settings)
        if not feeding.can_wait(engine):
            feeding.settle(engine, progress)
        stored.leave_space_if_moved()
        run.commit()
    match_waiting(engine, folder.path)
    return outcome.checked()


def read_into(
    run: Run,
    engine: Engine,
    reading: Reading,
    deltas: Iterator[tuple[Prepared, bytes]],
    feed: Callable[[Engine, Iterator[Prepared], Progress], None],
    progress: Progress,
) -> Outcome:
    """Feeds the engine with the reading's deltas. It raises at once if there is no event."""
    damage, counter = [], RunCounter(engine.library)
    guard = None if reading.overwrite else OverwriteGuard()

    def read() -> Iterator[Prepared]:
        try:
            for one, line in deltas:
                if isinstance(one, Columns) or isinstance(one.event, Paper):
                    if guard:
                        guard.read(reading.files.current, count_events(one))
                elif isinstance(one.event, Rejection):
                    run.set_aside(SetAside(one.event.place, one.event.reason, line))
                counter.add(one)
                yield one
        except DamagedFile as error:
            damage.append(error)

    engine.library.on_record = guard.placed if guard else None
    encoder = engine.settings.encoder
    embedded = with_embeddings(read(), engine.library, encoder, reading.omissions, progress)
    feed(engine, _recorded(embedded, run), progress)
    engine.library.on_record = None
    if guard:
        guard.check()
    run.check_room()
    if not reading.events:
        run.keep_rejected()
        reading.check()
        if damage:
            raise damage[0]
    return Outcome(counter.summary(reading), str(damage[0]) if damage else None)


def _recorded(deltas: Iterator[Prepared], run: Run) -> Iterator[Prepared]:
    size = JOURNALED_TOGETHER if run.is_journaled else 1  # which need not be measured
    while some := feeding.next_batch(deltas, size):
        run.record(some)
        yield from some


def train_rejected_again(folder: StateFolder, settings: Settings) -> list[SetAside]:
    """Returns the records that are events by now. The others stay on the list."""
    rejected, mended = RejectedFile(folder.path), []
    with folder.lock():
        for record in rejected:
            with suppress(InvalidEvent):
                mended.append((record, parse_event(record.original).model_dump()))
        if mended:
            reading = Reading([event for _, event in mended])
            train_and_save(folder, folder.load_to_write(settings), reading, feeding.quietly)
            rejected.remove({record.original for record, _ in mended}.__contains__)
    return [record for record, _ in mended]
