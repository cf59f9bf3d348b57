"""The one writer of a library: it applies deltas, publishes vectors, trains and saves."""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event

from p2v_stream.events.schema import Paper
from p2v_stream.settings import Settings
from p2v_stream.state.folder import FolderInUse, State, StateFolder
from p2v_stream.state.journal import Batch, Journal
from p2v_stream.streaming.feed import Feed
from p2v_stream.streaming.metrics import TrainerMetrics, serve
from p2v_stream.streaming.mirror import Mirror
from p2v_stream.streaming.pacing import Every
from p2v_stream.streaming.topics import kafka_errors

SLICE = 80_000  # pairs a thread: a few milliseconds, which is all that an arrival waits
MOST_UNSAVED_RECORDS = 50_000  # their text is held in memory until a checkpoint
SNAPSHOTS_SHARE = 0.2  # of the time, at most

log = logging.getLogger(__name__)


def run_trainer(path: Path, settings: Settings, stop: Event) -> None:
    folder = StateFolder(path)
    if "threads" not in settings.model_fields_set:  # a core is left for Kafka's client and Redis's
        settings = settings.model_copy(update={"threads": max(settings.threads - 1, 1)})
    with ExitStack() as stack:
        if not _wait_for_lock(folder, stack, stop):
            return
        state, metrics = folder.load_or_start(settings), TrainerMetrics()
        serve(metrics.registry, settings)
        stack.enter_context(kafka_errors(settings))
        feed = stack.enter_context(closing(Feed(settings, state.position)))
        log.info(
            "Training %d papers, from offset %d",
            state.engine.library.ids.n_papers,
            state.position.next_offset,
        )
        Trainer(folder, state, feed, metrics).run(stop)


def _wait_for_lock(folder: StateFolder, stack: ExitStack, stop: Event) -> bool:
    announced = False
    while not stop.is_set():
        try:
            stack.enter_context(folder.lock())
            return True
        except FolderInUse as error:
            if not announced:
                log.info("%s Standing by.", error)
            announced = True
            time.sleep(0.5)
    return False


class Trainer:
    """One loop. Arrivals come first, and all else is done in slices between them."""

    def __init__(
        self, folder: StateFolder, state: State, feed: Feed, metrics: TrainerMetrics
    ) -> None:
        self._folder, self._state, self._engine = folder, state, state.engine
        self._feed, self._metrics, self._mirror = feed, metrics, Mirror(state)
        self._writer = ThreadPoolExecutor(1, "save")
        self._saving: Future[Path] | None = None
        self._journal: Journal | None = None
        self._checking, self._measuring = Every(2), Every(1)
        self._checkpoints = Every(self._engine.settings.checkpoint_seconds)
        self._unsaved = self._unpublished = False
        self._snapshot_ended, self._snapshot_took = time.monotonic(), 0.0

    def run(self, stop: Event) -> None:
        self._mirror.check()
        self._begin_save()
        while not stop.is_set():
            can_train = self._engine.schedule.owed and not self._saving
            if batch := self._feed.poll(0 if can_train or self._mirror.busy else 100):
                self._apply(batch)
            if can_train:
                self._train()
            self._tend_mirror(quiet=not batch and not self._engine.schedule.owed)
            self._tend_checkpoints()
            if self._measuring.is_due():
                self._metrics.measure(self._engine)
                self._metrics.lag.set(self._feed.lag())
        self._shut_down()

    def _apply(self, batch: Batch) -> None:
        """The journal comes before Redis, so a reader of the folder knows every paper there."""
        assert self._journal
        self._journal.append(batch)
        self._mirror.publish(self._engine.apply(batch.deltas))
        self._state.position = batch.position
        self._unsaved = self._unpublished = True
        self._metrics.events.inc(len(batch.deltas))
        now = time.time()
        for delta in batch.deltas:
            if delta.origin and isinstance(delta.event, Paper) and self._mirror.connected:
                self._metrics.latency.observe(max(now - delta.origin.time, 0))

    def _train(self) -> None:
        before = self._engine.pairs_trained.copy()
        self._engine.train(SLICE * self._engine.settings.threads)
        for source, pairs in (self._engine.pairs_trained - before).items():
            self._metrics.pairs.labels(source).inc(pairs)
        self._unsaved = self._unpublished = True

    def _tend_mirror(self, quiet: bool) -> None:
        if self._checking.is_due():
            self._mirror.check()
        now = time.monotonic()
        if self._mirror.busy:
            self._mirror.step()
            self._snapshot_ended = time.monotonic()
            self._snapshot_took += self._snapshot_ended - now
        elif self._unpublished:
            pause = 1 if quiet else self._engine.settings.snapshot_seconds
            if now - self._snapshot_ended >= max(pause, self._snapshot_took / SNAPSHOTS_SHARE):
                self._mirror.begin_snapshot()
                self._unpublished, self._snapshot_took = False, 0

    def _tend_checkpoints(self) -> None:
        if self._saving:
            if self._saving.done():
                self._finish_save()
        elif self._unsaved:
            crowded = self._engine.library.catalogue.unsaved > max(
                MOST_UNSAVED_RECORDS, self._engine.library.ids.n_papers // 10
            )
            if crowded or self._checkpoints.is_due():
                self._begin_save()

    def _begin_save(self) -> None:
        if self._journal:
            self._journal.close()
        write = self._folder.begin_save(self._state)
        self._journal = self._folder.open_journal(self._state)
        self._saving, self._unsaved = self._writer.submit(write), False

    def _finish_save(self) -> None:
        if self._saving:
            self._engine.library.shelve(self._saving.result())
        self._saving = None

    def _shut_down(self) -> None:
        self._finish_save()
        if self._journal:
            self._journal.close()
        if self._unsaved:
            self._folder.save(self._state)
        self._mirror.check()
        for _ in range(2):  # the snapshot under way, then one of the final vectors
            while self._mirror.busy:
                self._mirror.step()
            if self._unpublished:
                self._mirror.begin_snapshot()
                self._unpublished = False
        log.info("Stopped at offset %d", self._state.position.next_offset)
