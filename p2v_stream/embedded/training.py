"""One run of `p2v train`."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TypedDict

from p2v_stream.embedded.summary import Summary, Tally
from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta, Rejection, to_delta
from p2v_stream.events.schema import InvalidEvent, parse_event
from p2v_stream.formats.reading import Reading
from p2v_stream.formats.source import DamagedFile
from p2v_stream.model import feeding
from p2v_stream.model.feeding import Progress
from p2v_stream.settings import Settings
from p2v_stream.state.folder import State, StateFolder
from p2v_stream.state.journal import Batch, Journal
from p2v_stream.state.rejected import RejectedFile, SetAside

JOURNALED_TOGETHER = 1000


class Report(TypedDict):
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
    engine, damage, tally = state.engine, [], Tally(state.engine.library)

    def read(rejected: RejectedFile) -> Iterator[Delta]:
        try:
            for entry in reading:
                if isinstance(entry.event, Rejection):
                    rejected.add(entry.event, entry.line)
                tally.add(entry.event)
                yield to_delta(entry.event)
        except DamagedFile as error:
            damage.append(error)

    with ExitStack() as stack:
        deltas = read(stack.enter_context(RejectedFile(folder.path)))
        if folder.exists():  # the checkpoint before can then stand in for this run's
            deltas = _journaled(deltas, stack.enter_context(folder.whole_journal(state)))
        (feeding.load if afresh else feeding.stream)(engine, deltas, progress)
        reading.check()
        if damage and not reading.events:
            raise damage[0]
        if afresh:
            engine.restart(afresh.over(engine.settings.chosen()))
        feeding.settle(engine, progress)
        folder.save(state)
    if damage:
        raise P2VError(f"{damage[0]}. The {reading.events:,} other events are saved.")
    return tally.summary(reading)


def _journaled(deltas: Iterator[Delta], journal: Journal) -> Iterator[Delta]:
    while some := feeding.next_batch(deltas, JOURNALED_TOGETHER):
        journal.append(Batch(deltas=some))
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
            train_and_save(folder, folder.load_or_start(settings), reading, None, feeding.quietly)
            rejected.replace(others)
    return [record for record, _ in mended]
