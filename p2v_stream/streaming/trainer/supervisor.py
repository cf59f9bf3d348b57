"""Starts the followers, gives them their orders, and starts again one that dies or hangs."""

import logging
import os
import socket
import subprocess
import sys
import time
from bisect import bisect_right
from contextlib import closing
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Event, Thread

from p2v_stream.errors import P2VError, install_command
from p2v_stream.settings import Settings
from p2v_stream.state.interests import InterestFile
from p2v_stream.streaming.followers.link import (
    ALERTS,
    FORECASTS,
    REDIS,
    VECTOR_SET,
    FollowerConfig,
    JobReport,
    Order,
    sinks_by_name,
)
from p2v_stream.streaming.monitoring.health import Health, SinkHealth

STEP_SECONDS = 0.1  # changes that come within it are written together, which costs far less
IDLE_SECONDS = 1
HUNG_SECONDS = 20  # it doubles for a follower that needs longer to begin
STARTING_PATIENCE = 10  # times that: on a busy machine, each new start would be as slow
LONGEST_PAUSE = 30  # before one that keeps dying is started again
FINISHING_SECONDS = 20
MOMENTS_KEPT = 10_000
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

log = logging.getLogger(__name__)


def check_sinks(settings: Settings) -> None:
    """So that a bad URL fails at once, and not in a follower."""
    for address in {*sinks_by_name(settings).values()} - {"kafka"}:
        try:
            import_module("p2v_stream.streaming.sinks.postgresql").connection_options(address)
        except ImportError:
            needed = install_command("postgresql")
            raise P2VError(f"A PostgreSQL sink needs psycopg: {needed}") from None


class Timeline:
    """When versions were published, to the nearest step."""

    def __init__(self) -> None:
        self._moments: list[tuple[int, float]] = []
        self.last = 0

    def add(self, version: int) -> None:
        now, self.last = time.time(), version
        if self._moments and now - self._moments[-1][1] < STEP_SECONDS:
            self._moments[-1] = version, self._moments[-1][1]
        else:
            self._moments.append((version, now))
        if len(self._moments) > MOMENTS_KEPT:
            del self._moments[:-1:2]

    def first_after(self, version: int) -> float | None:
        at = bisect_right(self._moments, version, key=lambda moment: moment[0])
        return self._moments[at][1] if at < len(self._moments) else None


class Supervisor:
    """The trainer's loop calls it and never waits. A thread watches each follower."""

    def __init__(self, folder: Path, settings: Settings, health: Health) -> None:
        self._health, self._closed = health, Event()
        self.order: Order | None = None  # until the folder has a checkpoint for them to open
        self._edits, self._changes = Timeline(), Timeline()
        self._reports: dict[str, JobReport] = {}
        self._unwell_since: dict[str, float] = {}  # while it is failing, or not yet filled
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        names = [REDIS, *[VECTOR_SET] * settings.vector_set, *sinks_by_name(settings), ALERTS]
        self._threads = []
        for name in names:
            self._note({name: JobReport(is_off=name == ALERTS)})
            config = FollowerConfig(name, folder, settings)
            self._threads.append(Thread(target=self._keep, args=[config], daemon=True))
            self._threads[-1].start()

    def note_entry(self, version: int, is_edit: bool) -> None:
        """Once the journal has it."""
        self._changes.add(version)
        if is_edit:
            self._edits.add(version)

    def report(self) -> None:
        health, reports = self._health, self._reports.copy()
        for name, report in reports.items():
            moments = self._unwell_since.get(name), self._edits.first_after(report.edits)
            sink = health.sinks.setdefault(name, SinkHealth())
            sink.behind_since = min(filter(None, moments), default=None)
            sink.is_whole, sink.is_on = bool(report.edits), not report.is_off
        health.redis_is_failing = reports[REDIS].is_failing
        health.unpublished_since = self._changes.first_after(reports[REDIS].moves)

    def finish(self) -> None:
        """Waits a while for those that can catch up."""
        deadline = time.monotonic() + FINISHING_SECONDS
        while behind := [name for name in [*self._reports] if self._is_awaited(name)]:
            if time.monotonic() > deadline:
                return log.warning("At the next start, %s will catch up.", " and ".join(behind))
            time.sleep(0.02)
        return None

    def close(self) -> None:
        self._closed.set()
        for process in [*self._processes.values()]:
            process.kill()
        for thread in self._threads:
            thread.join()

    def _is_awaited(self, name: str) -> bool:
        report, permit = self._reports[name], (self.order or Order()).permit
        is_allowed = permit.redis if name in (REDIS, FORECASTS, VECTOR_SET) else permit.others
        if report.is_failing or report.is_off or not is_allowed:
            return False
        if name in (FORECASTS, VECTOR_SET):  # these may take minutes to fill, or to move
            return 0 < report.edits < self._edits.last
        return report.moves < self._changes.last

    def _keep(self, config: FollowerConfig) -> None:
        name, patience, pause = config.name, HUNG_SECONDS, 0.0
        while name == ALERTS and not InterestFile(config.folder).path.exists():
            if self._closed.wait(2 * STEP_SECONDS):
                return
        while not self._closed.wait(pause):
            self._note({name: self._reports[name]._replace(is_off=False)})
            started, before = time.monotonic(), self._reports[name]
            try:
                self._run(config, patience)
            except TimeoutError:
                log.warning("The follower for %s has hung, and is started again.", name)
                patience *= 1 if self._reports[name] is not before else 2
            except (EOFError, OSError) as error:
                if not self._closed.is_set():
                    cause = f": {error}" * (type(error) is not EOFError)
                    log.warning(
                        "The follower for %s has ended%s. It is started again.", name, cause
                    )
            is_brief = self._reports[name] is before or time.monotonic() - started < 2 * pause
            pause = min(2 * pause + STEP_SECONDS, LONGEST_PAUSE) if is_brief else STEP_SECONDS

    def _run(self, config: FollowerConfig, patience: float) -> None:
        """Until the supervisor is closed. The process dies with the thread that started it."""
        ours, theirs = socket.socketpair()
        command = sys.executable, "-P", "-m", "p2v_stream.streaming.followers", str(theirs.fileno())
        with closing(Connection(ours.detach())) as link:
            with theirs:
                process = self._processes[config.name] = subprocess.Popen(
                    (*command, config.name),  # its name is for `ps`
                    pass_fds=[theirs.fileno()],
                    env=os.environ | ONE_THREAD,
                    process_group=0,  # Ctrl-C is for the trainer
                )
            try:
                link.send(config)
                order, reports = None, self._receive(link, STARTING_PATIENCE * patience)
                while order := self._next_order(config.name, reports, order):
                    link.send(order)
                    reports = self._receive(link, patience)
            finally:
                process.kill()
                process.wait()

    def _receive(self, link: Connection, patience: float) -> dict[str, JobReport]:
        while link.poll(patience):
            if isinstance(message := link.recv(), logging.LogRecord):
                logging.getLogger(message.name).handle(message)
            else:
                self._note(message)
                return dict(message)
        raise TimeoutError

    def _note(self, reports: dict[str, JobReport]) -> None:
        for name, report in reports.items():
            self._health.sinks.setdefault(name, SinkHealth()).n_written += report.n_written
            self._reports[name] = report._replace(n_written=0)
            if report.is_failing or not report.edits:
                self._unwell_since.setdefault(name, time.time())
            else:
                self._unwell_since.pop(name, None)

    def _next_order(
        self, name: str, reports: dict[str, JobReport], last: Order | None
    ) -> Order | None:
        """Waits until there is something for the follower to do, or it has long been idle."""
        own, deadline = reports.get(name, JobReport()), time.monotonic() + IDLE_SECONDS
        gives_way = name == VECTOR_SET and not self._reports[REDIS].edits  # to the hashes' filling
        is_busy = any(one.is_busy for one in reports.values()) and not gives_way
        while not self._closed.wait(0 if is_busy else STEP_SECONDS):
            is_behind = own.moves < self._changes.last and not (own.is_failing or own.is_off)
            has_reason = is_busy or is_behind or self.order != last
            if self.order and (has_reason or time.monotonic() > deadline):
                return self.order
        return None
