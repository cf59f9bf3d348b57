"""Matches new papers to the saved interests, and sends the alerts to Kafka.

An alert is recorded once Kafka has it. A crash between the two sends it again, with the same key.
"""

import json
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from kafka.errors import KafkaError

from p2v_stream.alerts.matcher import Group, Matcher
from p2v_stream.alerts.reasons import Reasons
from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.state.alerts import AlertFile, Match, MatchedSoFar
from p2v_stream.state.sent_alerts import SentAlerts
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.followers.link import ALERTS, JobReport, Order
from p2v_stream.streaming.followers.replica import Replica

PATIENCE_SECONDS, LOCK_SECONDS = 10, 1
MATCHING_SECONDS, RECALIBRATING_SECONDS = 1, 0.02  # in one step
NAMES_AT_ONCE = 10_000
TOPIC = topics.EXPIRING | topics.COMPACTED_DAILY | {"cleanup.policy": "compact,delete"}

log = logging.getLogger(__name__)


class Alerts:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self._replica, self._topic = Replica(folder, places=True), topics.Topics.of(settings).alerts
        self._recorded, self._sent = AlertFile(folder, LOCK_SECONDS), SentAlerts(folder)
        self._matcher: Matcher | None = None
        self._matching: Iterator[Group | None] | None = None
        self._recalibrating: Iterator[None] | None = None
        self._undelivered: Group | None = None
        self._unrecorded: tuple[list[Match], MatchedSoFar] | None = None
        self._sender: topics.Sender | None = None
        self._matched = self._goal = self._n_sent = 0  # versions, and the alerts of this step
        self._problem = ""

    def step(self, order: Order) -> dict[str, JobReport]:
        self._replica.advance()
        had_arrivals, self._n_sent = self._matched < self._replica.model.table.version, 0
        if order.permit.others:
            try:
                with topics.kafka_errors(self._settings):
                    self._take_back()
                    self._match()
                self._problem = ""
            except (P2VError, OSError) as error:
                self._fail(str(error))
        has_work = bool(self._matching or (self._recalibrating and not had_arrivals))
        is_busy = has_work and order.permit.others and not self._problem
        done = self._matched
        return {ALERTS: JobReport(done, done, self._n_sent, is_busy, bool(self._problem))}

    def _take_back(self) -> None:
        """Sends a tombstone for each alert whose paper has been deleted."""
        if not self._sent.path.exists():
            self._sent.add_recorded()
        replica, (run, version) = self._replica, self._sent.progress()
        is_known = replica.model.table.has_passed(run, version) and replica.knows_removals(version)
        table, ids = replica.model.table, replica.model.library.ids
        while not is_known or version < table.removed_at:
            if is_known:
                (names, *_), version = replica.removals(version, NAMES_AT_ONCE)
            else:
                names, version, is_known = self._sent.papers(), table.version, True
            gone = [name for name in names if ids.find_paper(name) is None]
            self._send(dict.fromkeys(self._sent.interests_of(gone)))
            self._sent.forget(gone, table.run, version)

    def _match(self) -> None:
        model, deadline = self._replica.model, time.monotonic() + MATCHING_SECONDS
        matcher = self._matcher = self._matcher or Matcher(model, self._folder, LOCK_SECONDS)
        matcher.model = model
        self._deliver()
        if not self._matching:
            self._matching, self._goal = matcher.groups(), model.table.version
        for group in self._matching:
            self._undelivered = group
            self._deliver()
            if time.monotonic() > deadline:
                return
        self._matching, self._matched = None, self._goal
        if not self._recalibrating and matcher.is_stale:
            self._recalibrating = matcher.recalibrate()
        deadline = time.monotonic() + RECALIBRATING_SECONDS
        if all(time.monotonic() < deadline for _ in self._recalibrating or ()):
            self._recalibrating = None

    def _deliver(self) -> None:
        if self._undelivered:
            self._unrecorded, self._undelivered = self._send_alerts(self._undelivered), None
        if self._unrecorded:
            self._recorded.record(*self._unrecorded)
            self._unrecorded = None

    def _send_alerts(self, group: Group) -> tuple[list[Match], MatchedSoFar]:
        """They are made only now, so none is for a paper that was deleted while it waited."""
        library, alerts, matches = self._replica.model.library, {}, []
        reasons = cache(lambda row: Reasons(self._replica.model, row))
        columns = group.matches, group.profiles, self._recorded.lacks(group.matches)
        for match, profile, is_new in zip(*columns, strict=True):
            if is_new and (row := library.ids.find_paper(match.paper)) is not None:
                alert = reasons(row).alert(profile, match.score, match.time)
                alerts[alert["id"], alert["interest"]] = json.dumps(alert).encode()
                matches.append(match)
        if alerts:
            self._sent.add([(*pair, time.time()) for pair in alerts])
            self._send(alerts)
            self._n_sent += len(alerts)
        return matches, group.progress

    def _send(self, messages: Mapping[tuple[str, str], bytes | None]) -> None:
        if messages:
            sender = self._sender = self._sender or self._connect()
            for (paper, interest), value in messages.items():
                key = f"{interest}\t{paper}"  # no name holds a tab
                sender.send(self._topic, value, key=key.encode())
            sender.confirm()

    def _connect(self) -> topics.Sender:
        """Only now is the topic made, so a trainer with no interests needs no right to it."""
        with closing(topics.admin(self._settings)) as admin:
            if self._topic not in admin.list_topics():
                topics.create_topic(admin, self._topic, TOPIC)
                admin.wait_for_topics([self._topic])
        return topics.Sender(self._settings, PATIENCE_SECONDS)

    def _fail(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("Alerts are waiting. %s", problem)
        self._problem, self._matching, self._recalibrating = problem, None, None
        with suppress(KafkaError, OSError):
            if self._sender:
                self._sender.close()
        self._sender = None
