"""What each follower does. Each imports only its own clients, since those are slow to load."""

from pathlib import Path

from p2v_stream.settings import Settings
from p2v_stream.streaming.followers.follower import Follower
from p2v_stream.streaming.followers.link import (
    ALERTS,
    REDIS,
    VECTOR_SET,
    FollowerConfig,
    FollowerJob,
    JobReport,
    Order,
    sinks_by_name,
)
from p2v_stream.streaming.followers.replica import Replica
from p2v_stream.streaming.sinks.sink import Sink


def job_for(config: FollowerConfig) -> FollowerJob:
    name, folder, settings = config
    if name == REDIS:
        return HashesAndForecasts(folder, settings)
    if name == ALERTS:
        from p2v_stream.streaming.followers.alerts import Alerts

        return Alerts(folder, settings)
    return Follower(_sink(name, folder, settings), Replica(folder))


def _sink(name: str, folder: Path, settings: Settings) -> Sink:
    if name == VECTOR_SET:
        from p2v_stream.streaming.connections.redis import RedisConnection
        from p2v_stream.streaming.sinks.redis.vector_set import VectorSet

        return VectorSet(RedisConnection(settings), settings.attribute)
    if name == "kafka":
        from p2v_stream.streaming.sinks.kafka import KafkaSink

        return KafkaSink(settings, folder / "positions")
    from p2v_stream.streaming.sinks.postgresql import PostgreSQLSink

    return PostgreSQLSink(name, sinks_by_name(settings)[name], settings.namespace)


class HashesAndForecasts:
    """One process writes both, so that no forecast can bring back a hash that was deleted."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        from p2v_stream.streaming.connections.redis import RedisConnection
        from p2v_stream.streaming.sinks.redis.forecasts import ForecastSink
        from p2v_stream.streaming.sinks.redis.hashes import Hashes

        redis, self._replica = RedisConnection(settings), Replica(folder)
        self._sink = ForecastSink(redis, folder / "cache")
        self._hashes = Follower(Hashes(redis, settings.vector_set), self._replica)
        self._forecasts = Follower(self._sink, self._replica, advances=False)

    def step(self, order: Order) -> dict[str, JobReport]:
        reports = self._hashes.step(order)
        model, hashes = self._replica.model, reports[REDIS]
        self._sink.hashes_are_current = (
            hashes.edits == model.table.version and not hashes.is_failing
        )
        if self._sink.hashes_are_current:
            self._sink.refit_if_stale(model)
        return reports | self._forecasts.step(order)
