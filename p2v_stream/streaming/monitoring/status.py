"""A deployment's health, from Kafka and Redis alone. Its limits are those of the alerts."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    NotCoordinatorError,
)
from pydantic import BaseModel

from p2v_stream.errors import P2VError
from p2v_stream.settings import Settings
from p2v_stream.streaming.connections import topics
from p2v_stream.streaming.connections.redis import RedisConnection, RedisFailure
from p2v_stream.streaming.monitoring.heartbeat import Heartbeat, read_heartbeat

MISSED_SECONDS = 10  # without a heartbeat
STALLED_SECONDS = 60
MOST_LAG = 1000
MOST_SINK_LAG_SECONDS = 300
QUALITY_FALL = 0.1
FEWEST_IN_A_BURST, SHARE_OF_A_BURST = 20, 0.05


class Check(BaseModel):
    name: str
    ok: bool
    detail: str


class StatusReport(BaseModel):
    ok: bool
    checks: list[Check]
    figures: dict[str, float | None]


def look(settings: Settings, before: StatusReport | None = None) -> StatusReport:
    """Only beside an earlier look can a lag be seen to grow."""
    topics.client_options(settings)  # bad settings are an error, and no outage
    redis, checks, lags = RedisConnection(settings), [], {}
    figures: dict[str, float | None] = {}
    try:
        figures["ingest_workers"], lags["ingest_lag"] = workers, _ = _ingest(settings)
        checks += [_check("kafka", True, "answers"), _check("ingest", workers > 0, _n(workers))]
    except P2VError as error:
        checks.append(_check("kafka", False, str(error)))
    try:
        found = read_heartbeat(redis)
    except RedisFailure as error:
        checks.append(_check("redis", False, str(error)))
    else:
        checks.append(_check("redis", True, "answers"))
        if not found:
            checks.append(_check("trainer", False, f"none has been seen in {settings.namespace}"))
        elif found[1] > MISSED_SECONDS:
            checks.append(_check("trainer", False, f"last seen {_ago(found[1])}"))
        else:
            heartbeat = found[0]
            checks += judge(heartbeat)
            lags["trainer_lag"] = heartbeat.lag
            figures |= heartbeat.library | heartbeat.model_dump(include=_FIGURES)
            figures |= {f"{name}_lag_seconds": lag for name, lag in heartbeat.sink_lags.items()}
            if heartbeat.vector_set:
                figures["vector_set_members"] = heartbeat.vector_set.members
    if lags:
        checks.append(judge_lag(lags, before.figures if before else {}))
    return StatusReport(ok=all(check.ok for check in checks), checks=checks, figures=figures | lags)


def is_behind(status: StatusReport) -> bool:
    return any((status.figures.get(f"{at}_lag") or 0) > MOST_LAG for at in ("ingest", "trainer"))


def judge_lag(lags: dict[str, int], before: dict[str, float | None]) -> Check:
    earlier = {name: then for name in lags if (then := before.get(name)) is not None}
    growing = any(lags[name] > max(then, MOST_LAG) for name, then in earlier.items())
    waiting = ", ".join(f"{lag:,} for {name.removesuffix('_lag')}" for name, lag in lags.items())
    return _check("lag", not growing, f"messages waiting: {waiting}{', and growing' * growing}")


def judge(beat: Heartbeat) -> Iterator[Check]:
    if down := [name for name, is_up in beat.dependencies.items() if not is_up]:
        yield _check("trainer", False, f"cannot use {', '.join(down)}")
    elif beat.silence_seconds is None:
        yield _check("trainer", False, beat.phase)
    elif beat.silence_seconds >= STALLED_SECONDS:
        yield _check("trainer", False, f"its loop last came round {_ago(beat.silence_seconds)}")
    else:
        work = f"{beat.library.get('papers', 0):,} papers, {beat.pairs_owed or 0:,} pairs owed"
        yield _check("trainer", True, f"{work}, last snapshot {_ago(beat.snapshot_age_seconds)}")

    if lags := beat.sink_lags:
        detail = ", ".join(f"{name} {lag:,.0f} s behind" for name, lag in lags.items())
        yield _check("sinks", max(lags.values()) <= MOST_SINK_LAG_SECONDS, detail)

    if found := beat.vector_set:
        detail = f"{found.members:,} of {found.suggestible:,} papers"
        yield _check(
            "vector set", found.is_complete, detail + ", and behind" * (not found.is_complete)
        )

    if beat.rare_norm is None or beat.rare_norm_limit is None:
        yield _check("norms", True, "no limit applies")
    else:
        detail = (
            f"{beat.rare_norm:.2f} for the median rare paper, of {beat.rare_norm_limit} allowed"
        )
        yield _check("norms", beat.rare_norm <= beat.rare_norm_limit, detail)

    if beat.quality is None:
        yield _check("quality", True, "too few papers scored yet")
    else:
        usual = beat.usual_quality or beat.quality
        detail = f"{beat.quality:.3f}, and usually {usual:.3f}"
        yield _check("quality", beat.quality >= usual - QUALITY_FALL, detail)

    yield _check(
        "checkpoint",
        beat.unsaved_seconds <= 2 * beat.checkpoint_cycle_seconds + 60,
        f"last {_ago(beat.checkpoint_age_seconds)}, {beat.unsaved_seconds:,.0f} s unsaved",
    )
    yield _check(
        "rejections",
        beat.recent_rejected <= max(FEWEST_IN_A_BURST, SHARE_OF_A_BURST * beat.recent_messages),
        f"{beat.recent_rejected:,} of {beat.recent_messages:,} messages in 5 minutes",
    )


_FIGURES = {
    "pairs_owed",
    "rare_norm",
    "quality",
    "checkpoint_age_seconds",
    "snapshot_age_seconds",
}


def _ingest(settings: Settings) -> tuple[int, int]:
    """How many workers are in the group, and how many messages it has not committed."""
    names, group = topics.Topics.of(settings), f"{settings.namespace}.ingest"
    with topics.kafka_errors(settings), closing(topics.admin(settings)) as admin:
        inputs = sorted({names.papers, names.citations}.intersection(admin.list_topics()))
        if not inputs:
            return 0, 0
        partitions = [
            TopicPartition(topic["name"], partition["partition_index"])
            for topic in admin.describe_topics(inputs)
            for partition in topic["partitions"]
        ]
        n_workers, committed = _group(admin, group)
        done = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.EARLIEST))
        done |= committed
        ends = admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
    return n_workers, sum(max(ends[at].offset - done[at].offset, 0) for at in partitions)


def _group(admin: KafkaAdminClient, name: str, tries: int = 10) -> tuple[int, dict[Any, Any]]:
    """A new cluster sets up its coordinator of groups when it is first asked for one."""
    try:
        members = admin.describe_groups([name])[name]["members"]
        return len(members), admin.list_group_offsets(name)[name]
    except (CoordinatorNotAvailableError, CoordinatorLoadInProgressError, NotCoordinatorError):
        if not tries:
            raise
        time.sleep(0.5)
        return _group(admin, name, tries - 1)


def _check(name: str, ok: bool, detail: str) -> Check:
    return Check(name=name, ok=ok, detail=detail)


def _n(workers: int) -> str:
    return f"{workers or 'no'} worker{'s' * (workers != 1)}"


def _ago(seconds: float | None) -> str:
    return "not yet" if seconds is None else f"{seconds:,.0f} s ago"
