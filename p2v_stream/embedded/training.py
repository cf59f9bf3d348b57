"""One run of `p2v train`."""

from collections.abc import Iterator
from typing import IO, TypedDict

from pydantic_core import to_json

from p2v_stream.errors import P2VError
from p2v_stream.events.delta import Delta, Rejection, to_delta
from p2v_stream.formats.jsonl import DamagedFile
from p2v_stream.formats.reading import Reading
from p2v_stream.model import feeding
from p2v_stream.model.feeding import Progress
from p2v_stream.settings import Settings
from p2v_stream.state.folder import State, StateFolder

REJECTED = "rejected.jsonl"


class Report(TypedDict):
    events: int
    rejected: int


def train_and_save(
    folder: StateFolder,
    state: State,
    reading: Reading,
    afresh: Settings | None,
    progress: Progress,
) -> Report:
    """The caller holds the lock. With `afresh`, all is retrained under those settings."""
    engine, damage = state.engine, []

    def deltas(rejected: IO[bytes]) -> Iterator[Delta]:
        try:
            for entry in reading:
                if isinstance(entry.event, Rejection):
                    line = entry.line.decode(errors="backslashreplace")
                    rejected.write(to_json(entry.event.model_dump() | {"line": line}) + b"\n")
                yield to_delta(entry.event)
        except DamagedFile as error:
            damage.append(error)

    with (folder.path / REJECTED).open("ab") as rejected:
        (feeding.load if afresh else feeding.stream)(engine, deltas(rejected), progress)
    reading.check()
    if damage and not reading.events:
        raise damage[0]
    if afresh:
        engine.restart(afresh.over(engine.settings.chosen()))
    feeding.settle(engine, progress)
    folder.save(state)
    if damage:
        raise P2VError(f"{damage[0]}. The {reading.events:,} events before that are saved.")
    return Report(events=reading.events, rejected=reading.rejected)
