"""A publisher for Redis, and one for each further sink. None waits for another."""

import logging
import time
from collections.abc import Callable, Iterator
from types import ModuleType

from p2v_stream.errors import P2VError, install_command
from p2v_stream.library.changes import Changes
from p2v_stream.model.model import Model
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections.redis import RedisConnection
from p2v_stream.streaming.monitoring.health import Health, SinkHealth
from p2v_stream.streaming.publishing.forecasting import Forecasting
from p2v_stream.streaming.publishing.publisher import Publisher
from p2v_stream.streaming.publishing.schedule import PublishingSchedule
from p2v_stream.streaming.publishing.source import RecordSource
from p2v_stream.streaming.sinks.documents import Context
from p2v_stream.streaming.sinks.kafka import KafkaSink
from p2v_stream.streaming.sinks.redis.ownership import Ownership
from p2v_stream.streaming.sinks.redis.sink import RedisSink
from p2v_stream.streaming.sinks.redis.vector_set import VectorSet
from p2v_stream.streaming.sinks.sink import Sink

# The loop waits this long for Redis, so that first vectors need not compete with training.
REDIS_PATIENCE = 0.05
FINISHING_SECONDS = 20  # for the further sinks, which catch up at the next start

log = logging.getLogger(__name__)


def check_sinks(settings: Settings) -> None:
    """So that a bad URL fails at once, and not after the library has loaded."""
    for address in (secret.get_secret_value() for secret in settings.sink):
        if address != "kafka":
            _postgresql().connection_options(address)


def further_sinks(context: Context) -> Iterator[Sink]:
    addresses = [secret.get_secret_value() for secret in context.settings.sink]
    if "kafka" in addresses:
        yield KafkaSink(context)
    for number, url in enumerate((one for one in addresses if one != "kafka"), 1):
        name = f"PostgreSQL-{number}" if number > 1 else "PostgreSQL"
        yield _postgresql().PostgreSQLSink(name, url, context)


class Publishers:
    def __init__(
        self, model: Model, forecasting: Forecasting, redis: RedisConnection, ownership: Ownership
    ) -> None:
        settings, store = model.settings, model.store
        source, without_forecasts = RecordSource(model, forecasting), RecordSource(model)
        vector_set = VectorSet(redis, source, settings, store)
        sink = RedisSink(
            redis, model.space, vector_set, ownership.allows_writing, ownership.position
        )
        seconds = settings.snapshot_seconds
        self._redis = PublishingSchedule(Publisher(source, sink, store), seconds, REDIS_PATIENCE)
        self._others = [
            PublishingSchedule(Publisher(without_forecasts, other, store), seconds)
            for other in further_sinks(Context(source, ownership, settings, model.space, store))
        ]
        self._all = [self._redis, *self._others]
        if source.n_papers and (unknown := set(settings.attribute) - set(source.field_names())):
            log.warning(
                "No paper has the attribute %s yet. The known fields are: %s.",
                *(", ".join(sorted(unknown)), ", ".join(source.field_names())),
            )

    @property
    def busy(self) -> bool:
        return any(schedule.busy for schedule in self._all)

    @property
    def has_chores(self) -> bool:
        return any(schedule.has_chores for schedule in self._all)

    @property
    def seconds_since_arrival(self) -> float:
        return self._redis.publisher.seconds_since_arrival

    def start(self) -> None:
        for schedule in self._all:
            schedule.check()

    def publish(self, changes: Changes, when_in_redis: Callable[[], None]) -> None:
        self._redis.publish(changes, when_in_redis)
        for schedule in self._others:
            schedule.publish(changes)

    def note_change(self) -> None:
        for schedule in self._all:
            schedule.note_change()

    def advance(self, calm: bool, quiet: bool, training: bool) -> float | None:
        """Returns the seconds spent on a snapshot in Redis that has ended."""
        seconds = [schedule.advance(calm, quiet, training) for schedule in self._all]
        return seconds[0]

    def report(self, health: Health, alerts: SinkHealth) -> None:
        health.redis_up = self._redis.publisher.healthy
        health.unpublished_since = self._redis.unpublished_since
        health.sinks = {
            one.name.lower(): SinkHealth(one.behind_since, one.n_written)
            for one in (schedule.publisher for schedule in self._all)
        } | {"alerts": alerts}

    def finish(self) -> None:
        deadline = time.monotonic() + FINISHING_SECONDS
        while unfinished := [schedule for schedule in self._all if not schedule.finish()]:
            if self._redis not in unfinished and time.monotonic() > deadline:
                for schedule in unfinished:
                    log.warning("%s catches up at the next start.", schedule.publisher.name)
                return
            time.sleep(0.002)

    def close(self) -> None:
        for schedule in self._all:
            schedule.close()


def _postgresql() -> ModuleType:
    try:
        from p2v_stream.streaming.sinks import postgresql
    except ImportError:
        raise P2VError(
            f"A PostgreSQL sink needs psycopg: {install_command('postgresql')}"
        ) from None
    return postgresql
