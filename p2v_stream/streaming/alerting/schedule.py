"""When the trainer matches new papers: after their vectors are out, and in short steps."""

import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from p2v_stream.alerts.matcher import Group, Matcher
from p2v_stream.alerts.reasons import Reasons
from p2v_stream.errors import P2VError
from p2v_stream.model.model import Model
from p2v_stream.state.alerts import AlertFile
from p2v_stream.state.database import Busy
from p2v_stream.streaming.alerting.delivery import Delivery, Outgoing
from p2v_stream.streaming.pacing import Budget, Every

LOOK_SECONDS = 0.25  # papers that come within it are matched together, which costs far less
SLICE_SECONDS, CALM_SLICE_SECONDS = 0.002, 0.01
RECALIBRATING_SHARE = 0.03  # of the time, while there is other work
LOCK_SECONDS = 0.02  # that it waits while an interest is being saved

log = logging.getLogger(__name__)


class Alerting:
    def __init__(self, model: Model, folder: Path, may_send: Callable[[], bool]) -> None:
        self._model, self._folder, self._may_send = model, folder, may_send
        self._delivery = Delivery(model.settings, AlertFile(folder))
        self._matcher: Matcher | None = None
        self._matching: Iterator[None] | None = None
        self._recalibrating: Iterator[None] | None = None
        self._looking, self._budget = Every(LOOK_SECONDS), Budget()
        self._behind_since: float | None = None
        self._problem = ""

    @property
    def busy(self) -> bool:
        """Whether `advance` would match now. The loop does not sleep while it would."""
        return bool(self._matching) and self._delivery.has_room and self._may_send()

    @property
    def has_chores(self) -> bool:
        return bool(self._recalibrating) and not self._matching and self._may_send()

    @property
    def n_sent(self) -> int:
        return self._delivery.n_sent

    @property
    def behind_since(self) -> float | None:
        """When it last had delivered the alerts of every paper, unless it has now."""
        moments = self._behind_since, self._delivery.behind_since
        return min(filter(None, moments), default=None)

    def advance(self, calm: bool, quiet: bool) -> None:
        if not self._may_send():
            return
        try:
            if not self._matching and self._looking.is_due():
                self._matching = self._match()
            if self._matching:
                self._behind_since = self._behind_since or time.time()
                seconds = CALM_SLICE_SECONDS if calm else SLICE_SECONDS
                if self._delivery.has_room and self._has_ended(self._matching, seconds):
                    self._matching, self._behind_since, self._problem = None, None, ""
            elif self._matcher:
                self._recalibrate(self._matcher, quiet)
        except P2VError as error:
            self._matching = self._recalibrating = None
            if str(error) != self._problem and not isinstance(error, Busy):
                log.warning("Alerts are waiting. %s", error)
                self._problem = str(error)

    def close(self) -> None:
        self._delivery.close()

    def _recalibrate(self, matcher: Matcher, quiet: bool) -> None:
        if not self._recalibrating and matcher.is_stale:
            self._recalibrating = matcher.recalibrate()
        if self._recalibrating and self._budget.allows(1 if quiet else RECALIBRATING_SHARE):
            with self._budget.spending():
                if self._has_ended(self._recalibrating, SLICE_SECONDS):
                    self._recalibrating = None

    def _match(self) -> Iterator[None]:
        self._matcher = self._matcher or Matcher(self._model, self._folder, LOCK_SECONDS)
        for group in self._matcher.groups():
            if group:
                yield from self._send(group)
            yield

    def _send(self, group: Group) -> Iterator[None]:
        library, outgoing = self._model.library, Outgoing([], [], group.progress)
        reasons: dict[str, Reasons] = {}
        for match, profile in zip(group.matches, group.profiles, strict=True):
            if (row := library.ids.find_paper(match.paper)) is not None:
                if match.paper not in reasons:
                    reasons[match.paper] = Reasons(library, row)
                outgoing.alerts.append(reasons[match.paper].alert(profile, match.score, match.time))
                outgoing.matches.append(match)
            yield
        self._delivery.send(outgoing)

    def _has_ended(self, steps: Iterator[None], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        return all(time.monotonic() < deadline and self._delivery.has_room for _ in steps)
