"""What the trainer leaves in Redis for `p2v status`, from a thread that outlives a hung loop."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from threading import Thread
from typing import Literal

from pydantic import BaseModel, ValidationError

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections.redis import Command, RedisConnection, RedisFailure
from p2v_stream.streaming.monitoring.health import Health, VectorSetHealth, age
from p2v_stream.streaming.pacing import SAVING_SHARE, Every

PAUSE_SECONDS = 2
MISSED_BEATS = 5  # before a standby on another folder takes over
KEPT_SECONDS = 7 * 24 * 3600  # what is left of this gives its age, whatever the hosts' clocks say
RECENT_SECONDS = 300
MINUTES_OF_QUALITY = 24 * 60


@dataclass
class Measurements:
    """What the trainer's loop has measured. None stands for nothing yet."""

    library: dict[str, int] = field(default_factory=dict)
    pairs_owed: int | None = None
    messages: int = 0
    rejected: int = 0
    rare_norm: float | None = None
    rare_norm_limit: float | None = None
    quality: float | None = None
    saved_at: float | None = None
    save_seconds: float = 0
    published_at: float | None = None
    publish_seconds: float | None = None


class Heartbeat(BaseModel):
    version: Literal[2] = 2
    phase: str
    silence_seconds: float | None
    dependencies: dict[str, bool]
    lag: int
    library: dict[str, int]
    pairs_owed: int | None
    recent_messages: int
    recent_rejected: int
    rare_norm: float | None
    rare_norm_limit: float | None
    quality: float | None
    usual_quality: float | None
    checkpoint_age_seconds: float | None
    checkpoint_cycle_seconds: float  # the interval, and the pause that a slow save adds
    unsaved_seconds: float
    snapshot_age_seconds: float | None
    sink_lags: dict[str, float]
    vector_set: VectorSetHealth | None


def start_heartbeat(settings: Settings, health: Health, measured: Measurements) -> None:
    arguments = RedisConnection(settings), settings, health, measured
    Thread(target=_beat, args=arguments, name="heartbeat", daemon=True).start()


def read_heartbeat(redis: RedisConnection) -> tuple[Heartbeat, float] | None:
    """The last one, and its age in seconds."""
    written, left = redis.send([("GET", _key(redis)), ("PTTL", _key(redis))])
    if written is None:
        return None
    try:
        return Heartbeat.model_validate_json(written), KEPT_SECONDS - left / 1000
    except ValidationError:
        raise P2VError(f"{_key(redis)} is from another release. Use the trainer's p2v.") from None


def first_beat(redis: RedisConnection) -> Command:
    """Goes with a claim, which shows that its trainer lives before any heartbeat does."""
    return "SET", f"{_key(redis)}:claim", 1, "EX", MISSED_BEATS * PAUSE_SECONDS


def is_beating(redis: RedisConnection) -> bool:
    left, is_new = redis.send([("PTTL", _key(redis)), ("EXISTS", f"{_key(redis)}:claim")])
    return bool(is_new or KEPT_SECONDS - left / 1000 < MISSED_BEATS * PAUSE_SECONDS)


def _key(redis: RedisConnection) -> str:
    return f"{redis.keys.namespace}:heartbeat"


def _beat(
    redis: RedisConnection, settings: Settings, health: Health, measured: Measurements
) -> None:
    totals = deque([(0, 0)], maxlen=RECENT_SECONDS // PAUSE_SECONDS + 1)
    qualities: deque[float] = deque(maxlen=MINUTES_OF_QUALITY)
    each_minute = Every(60)
    while True:
        time.sleep(PAUSE_SECONDS)
        if health.phase == "standby":
            continue
        totals.append((measured.messages, measured.rejected))
        if measured.quality is not None and each_minute.is_due():
            qualities.append(measured.quality)
        heartbeat = Heartbeat(
            phase=health.phase,
            silence_seconds=health.silence(),
            dependencies=health.dependencies(),
            lag=health.lag,
            library=measured.library,
            pairs_owed=measured.pairs_owed,
            recent_messages=totals[-1][0] - totals[0][0],
            recent_rejected=totals[-1][1] - totals[0][1],
            rare_norm=measured.rare_norm,
            rare_norm_limit=measured.rare_norm_limit,
            quality=measured.quality,
            usual_quality=fmean(qualities) if qualities else None,
            checkpoint_age_seconds=age(measured.saved_at),
            checkpoint_cycle_seconds=settings.checkpoint_seconds
            + measured.save_seconds / SAVING_SHARE,
            unsaved_seconds=age(health.unsaved_since) or 0,
            snapshot_age_seconds=age(measured.published_at),
            sink_lags=health.sink_lags(),
            vector_set=health.vector_set,
        )
        with suppress(RedisFailure):  # the sink reports it
            [owner] = redis.send([("HGET", redis.keys.owner, "home")])
            if not owner or owner.decode() == health.home:
                redis.send([("SET", _key(redis), heartbeat.model_dump_json(), "EX", KEPT_SECONDS)])
