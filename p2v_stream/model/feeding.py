"""Feeds an engine from a source that ends, as the trainer service does from one that does not."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from p2v_stream.library.columns import Prepared, count_events
from p2v_stream.model.engine import Engine

# A stage's name, how much of it is done, and how much there is if that is known.
Progress = Callable[[str, int, int | None], None]
Item = TypeVar("Item", bound=Prepared)

SLICE = 250_000  # pairs a thread
LARGEST_BATCH = 2000
LOADED_TOGETHER = 200  # few enough to be applied while they are still in the cache
REPORTED_TOGETHER = 20
MOST_BYTES = 16 << 20  # in a batch
TRAINED_ON_ARRIVAL = 0.15  # of a batch's work: enough for the next batch to be inferred well
FEWEST_PAPERS_TO_WAIT, MOST_BACKLOG_LEFT = 100_000, 0.02  # the last is a share of a full run


def quietly(stage: str, done: int, total: int | None) -> None:
    """Shows no progress."""


def stream(engine: Engine, deltas: Iterable[Prepared], progress: Progress = quietly) -> None:
    """Applies the deltas in batches that are small beside the library, training between them.

    Once the library has grown so much that all will start afresh, the rest is only loaded.
    """
    remaining, done = iter(deltas), 0
    while batch := next_batch(remaining, _batch_size(engine)):
        before = engine.schedule.backlog
        engine.apply(_reported(batch, progress, done))  # type: ignore[arg-type]
        if engine.starting:
            load(engine, remaining, progress, done + sum(map(count_events, batch)))
            return engine.start()
        due = round(TRAINED_ON_ARRIVAL * (engine.schedule.backlog - before))
        while due > 0 and not can_wait(engine):
            due -= engine.train(min(due, SLICE * engine.settings.threads))
        done += sum(map(count_events, batch))


def load(
    engine: Engine, deltas: Iterable[Prepared], progress: Progress = quietly, done: int = 0
) -> None:
    """Applies the deltas and places no paper. The engine needs a `start` or `restart` after it."""
    remaining = iter(deltas)
    while batch := next_batch(remaining, LOADED_TOGETHER):
        engine.load(_reported(batch, progress, done))  # type: ignore[arg-type]
        done += sum(map(count_events, batch))


def can_wait(engine: Engine) -> bool:
    """Whether the backlog is better left to a later run, along with that run's own.

    A few pairs change pages all over a large library's tables. Saving those costs nearly as much
    as after many pairs, and a paper is placed well without them.
    """
    schedule, is_large = engine.schedule, engine.library.ids.n_papers >= FEWEST_PAPERS_TO_WAIT
    is_little = schedule.backlog < MOST_BACKLOG_LEFT * engine.samplers.params.full
    return is_large and is_little


def settle(engine: Engine, progress: Progress = quietly) -> None:
    """Trains the whole backlog, and publishes. Much replay in a large library goes in shards."""
    total, limit = engine.schedule.backlog, SLICE * engine.settings.threads
    while engine.schedule.backlog:
        if engine.is_better_in_shards:
            done = total - engine.schedule.backlog
            for pairs in engine.train_in_shards(limit):
                done += pairs
                progress("Training", min(done, total - 1), total)
        else:
            engine.train(limit)
        progress("Training", total - engine.schedule.backlog, total)
    engine.hold()
    engine.publish()


def next_batch(deltas: Iterator[Item], size: int) -> list[Item]:
    """Of about so many events. Fewer where they are large, so that memory stays bounded."""
    batch, n_events, held = [], 0, 0
    for one in deltas:
        batch.append(one)
        if (n_events := n_events + count_events(one)) >= size:
            break
        if (held := held + one.size()) > MOST_BYTES:
            break
    return batch


def _reported(batch: list[Prepared], progress: Progress, done: int) -> Iterator[Prepared]:
    """Progress shows within a batch, as one with many written references takes seconds."""
    for start in range(0, len(batch), REPORTED_TOGETHER):
        yield from (some := batch[start : start + REPORTED_TOGETHER])
        progress("Reading", done := done + sum(map(count_events, some)), None)


def _batch_size(engine: Engine) -> int:
    return min(max(engine.library.ids.n_papers // 20, 64), LARGEST_BATCH)
