"""When a publisher gets time. Arrivals come first, and training next."""

import time
from collections.abc import Callable
from contextlib import ExitStack

from p2v_stream.library.changes import Changes
from p2v_stream.streaming.connections.job_thread import JobThread
from p2v_stream.streaming.pacing import Budget
from p2v_stream.streaming.publishing.publisher import Publisher

SNAPSHOTS_SHARE, MAINTENANCE_SHARE = 0.1, 0.03  # of the loop's time, while there is other work
CALM_SHARE = 0.5  # for snapshots, while there is none
CHECK_SECONDS = 2


class PublishingSchedule:
    """Paces one publisher's checks, its snapshots and its sink's maintenance.

    Each is a job on the publisher's own thread. The loop waits `patience` seconds for the sink to
    answer, and then goes on without it.
    """

    def __init__(self, publisher: Publisher, snapshot_seconds: float, patience: float = 0) -> None:
        self.publisher, self._snapshot_seconds = publisher, snapshot_seconds
        self._thread, self._patience = JobThread(publisher.name, publisher.close), patience
        self._checks, self._maintenance = Budget(), Budget()
        self._snapshots, self._steps = Budget(), Budget()
        self._charged: tuple[Budget, ...] = ()  # for the job under way
        self._snapshot_has_ended = self._is_finishing = False
        self._changed_since: float | None = None  # the first change after the last snapshot began
        self.unpublished_since: float | None = None  # the oldest change that no snapshot holds

    @property
    def busy(self) -> bool:
        """Whether `advance` should be called again soon."""
        return not self._thread.idle or self.publisher.busy or self.publisher.has_backlog

    @property
    def has_chores(self) -> bool:
        """Whether it could use more time now, and is not waiting for its sink."""
        has_jobs = self.busy or self.publisher.needs_maintenance
        return has_jobs if self._thread.idle else self._thread.ready

    def note_change(self) -> None:
        self._changed_since = self._changed_since or time.time()
        self.unpublished_since = self.unpublished_since or self._changed_since

    def publish(self, changes: Changes, when_sent: Callable[[], None] | None = None) -> None:
        self.publisher.queue(changes, when_sent)
        self._send_backlog()

    def check(self) -> None:
        """If one is due."""
        pause = 0.05 if self.publisher.waiting else CHECK_SECONDS
        if self._thread.idle and self._checks.allows(1, pause):
            self._run(self.publisher.check, self._checks)

    def advance(self, calm: bool, quiet: bool, training: bool) -> float | None:
        """Does one step, if any is due. Returns the seconds spent on a snapshot that has ended.

        It is `calm` when no paper has just arrived, and `quiet` when none was trained on either.
        """
        self._resume()
        self.check()
        if self._thread.idle and self.publisher.late_forecasts_are_due():
            self._run(self.publisher.publish_late_forecasts)
        if self._thread.idle and not self._snapshot_has_ended:
            self._do_a_chore(calm, quiet, training)
        self._send_backlog()
        has_ended, self._snapshot_has_ended = self._snapshot_has_ended, False
        return self._snapshots.spent if has_ended else None

    def finish(self) -> bool:
        """To be called until it is True. Then the sink has the final vectors, or has failed."""
        self._resume()
        if self._thread.idle and not self._is_finishing:
            self._is_finishing = True
            self._run(self._finish)
        return self._thread.idle

    def close(self) -> None:
        self._thread.close()

    def _do_a_chore(self, calm: bool, quiet: bool, training: bool) -> None:
        publisher = self.publisher
        if publisher.busy:
            has_priority = calm and not (training and publisher.is_complete)
            if self._steps.allows(1 if has_priority else SNAPSHOTS_SHARE):
                self._run(self._step, self._steps, self._snapshots)
        elif self._changed_since and self._snapshots.allows(
            CALM_SHARE, 0 if quiet else self._snapshot_seconds
        ):
            self._begin_snapshot()
        elif publisher.needs_maintenance and self._maintenance.allows(
            1 if quiet else MAINTENANCE_SHARE
        ):
            self._run(publisher.maintain, self._maintenance)

    def _send_backlog(self) -> None:
        if self._thread.idle and self.publisher.has_backlog:
            self._run(lambda: None)

    def _run(self, job: Callable[[], None], *charged: Budget) -> None:
        """Every job first sends some of the backlog, so that neither starves the other."""

        def after_arrivals() -> None:
            self.publisher.publish()
            job()

        self._charged = charged
        self._thread.submit(after_arrivals)
        self._resume()

    def _resume(self) -> None:
        if self._thread.ready:
            with ExitStack() as stack:
                for budget in self._charged:
                    stack.enter_context(budget.spending())
                self._thread.resume(self._patience)

    def _step(self) -> None:
        if self.publisher.step():
            self._snapshot_has_ended, self.unpublished_since = True, self._changed_since

    def _finish(self) -> None:
        """Completes the snapshot under way, and then one of the final vectors."""
        self.publisher.check()
        for _ in range(2):
            while self.publisher.busy or self.publisher.has_backlog:
                self.publisher.publish()
                self.publisher.step()
            if self._changed_since:
                self._begin_snapshot()

    def _begin_snapshot(self) -> None:
        self.publisher.begin_snapshot()
        self._changed_since = None
