"""When a publisher gets time. Arrivals come first, and training next."""

import time

from p2v_stream.streaming.pacing import Budget
from p2v_stream.streaming.publishing.publisher import Publisher

SNAPSHOTS_SHARE, MAINTENANCE_SHARE = 0.1, 0.03  # of the time, while there is other work
CALM_SHARE = 0.5  # for snapshots, while there is none
CHECK_SECONDS = 2
CHECKS_SHARE = 0.3  # while a sink that hangs makes each one slow


class PublishingSchedule:
    """Paces one publisher's checks, its snapshots and its sink's maintenance."""

    def __init__(self, publisher: Publisher, snapshot_seconds: float) -> None:
        self._publisher, self._snapshot_seconds = publisher, snapshot_seconds
        self._checks, self._maintenance = Budget(), Budget()
        self._snapshots, self._steps = Budget(), Budget()
        self._changed_since: float | None = None  # the first change after the last snapshot began
        self.unpublished_since: float | None = None  # the oldest change that no snapshot holds

    def note_change(self) -> None:
        self._changed_since = self._changed_since or time.time()
        self.unpublished_since = self.unpublished_since or self._changed_since

    def advance(self, calm: bool, quiet: bool, training: bool) -> float | None:
        """Does one step, if any is due. Returns the seconds spent on a snapshot that has ended.

        It is `calm` when no paper has just arrived, and `quiet` when none was trained on either.
        """
        publisher = self._publisher
        if self._checks.allows(CHECKS_SHARE, 0.05 if publisher.waiting else CHECK_SECONDS):
            with self._checks.spending():
                publisher.check()
        publisher.publish_late_forecasts()
        if publisher.busy:
            has_priority = calm and not (training and publisher.is_complete)
            if self._steps.allows(1 if has_priority else SNAPSHOTS_SHARE):
                with self._steps.spending(), self._snapshots.spending():
                    has_ended = publisher.step()
                if has_ended:
                    self.unpublished_since = self._changed_since
                    return self._snapshots.spent
        elif self._changed_since and self._snapshots.allows(
            CALM_SHARE, 0 if quiet else self._snapshot_seconds
        ):
            self._begin_snapshot()
        elif publisher.needs_maintenance and self._maintenance.allows(
            1 if quiet else MAINTENANCE_SHARE
        ):
            with self._maintenance.spending():
                publisher.maintain()
        return None

    def finish(self) -> None:
        """Completes the snapshot under way, and then one of the final vectors."""
        self._publisher.check()
        for _ in range(2):
            while self._publisher.busy:
                self._publisher.step()
            if self._changed_since:
                self._begin_snapshot()

    def _begin_snapshot(self) -> None:
        self._publisher.begin_snapshot()
        self._changed_since = None
