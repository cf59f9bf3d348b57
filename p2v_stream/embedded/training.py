"""One run of `p2v train`."""

from collections.abc import Iterator
from typing import TypedDict

from p2v_stream.embedded.summary import RunCounter, Summary
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta, Rejection, to_delta
from p2v_stream.events.schema import InvalidEvent, parse_event
from p2v_stream.formats.input_file import DamagedFile
from p2v_stream.formats.reading import Reading
from p2v_stream.model import feeding
from p2v_stream.model.feeding import Progress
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


def train_and_save(
    folder: StateFolder,
    state: State,
    reading: Reading,
    afresh: Settings | None,
    progress: Progress,
) -> Summary:
    """The caller holds the lock. With `afresh`, all is retrained under those settings."""
    engine, damage, counter = state.engine, [], RunCounter(state.engine.library)

    def read(run: Run) -> Iterator[Delta]:
        try:
            for entry in reading:
                if isinstance(event := entry.event, Rejection):
                    run.set_aside(SetAside(event.place, event.reason, entry.line))
                counter.add(event)
                yield to_delta(event)
        except DamagedFile as error:
            damage.append(error)

    with Run(folder, state) as run:
        (feeding.load if afresh else feeding.stream)(engine, _recorded(read(run), run), progress)
        run.check_room()
        if not reading.events:
            run.keep_rejected()
            reading.check()
            if damage:
                raise damage[0]
        if afresh:
            engine.restart(afresh.over(engine.settings.chosen()))
        feeding.settle(engine, progress)
        run.commit()
    if damage:
        raise P2VError(f"{damage[0]}. The {reading.events:,} other events are saved.")
    return counter.summary(reading)


def _recorded(deltas: Iterator[Delta], run: Run) -> Iterator[Delta]:
    size = JOURNALED_TOGETHER if run.is_journaled else 1  # which need not be measured
    while some := feeding.next_batch(deltas, size):
        run.record(some)
        yield from some


def train_rejected_again(folder: StateFolder, settings: Settings) -> list[SetAside]:
    """Returns the records that are events by now. The others stay on the list."""
    rejected, mended, others = RejectedFile(folder.path), [], []
    with folder.lock():
        for record in rejected:
            try:
                mended.append((record, parse_event(record.original).model_dump()))
            except InvalidEvent:
                others.append(record)
        if mended:
            reading = Reading([event for _, event in mended])
            train_and_save(folder, folder.load_to_write(settings), reading, None, feeding.quietly)
            rejected.replace(others)
    return [record for record, _ in mended]
