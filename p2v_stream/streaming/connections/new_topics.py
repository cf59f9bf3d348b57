"""Creates a topic as safe and as roomy as the cluster allows.

A hosted Kafka refuses what is past its limits, in words of its own. So the limits are found by
asking for less and less.
"""

import logging
from bisect import bisect_left
from collections.abc import Iterator
from itertools import product
from typing import Any

from kafka import KafkaAdminClient, errors

from p2v_stream.errors import P2VError

COPIES = 3
SIZE, IN_SYNC = "max.message.bytes", "min.insync.replicas"
LEAST_SIZE = 256 << 10  # below this, the broker's own default is taken
ESSENTIAL = {"cleanup.policy"}
BROKERS_DEFAULT = -1

log = logging.getLogger(__name__)


def create_topic(
    client: KafkaAdminClient, name: str, configs: dict[str, str], partitions: int = 1
) -> None:
    """It can be used once `wait_for_topics` has returned. Raises `P2VError` on a final refusal."""
    causes: dict[str, None] = {}
    for copies, in_sync in _replications(client, name):
        wanted = configs | {IN_SYNC: str(in_sync)}
        for count, granted in product(dict.fromkeys([partitions, 1]), _concessions(wanted)):
            topic = {"num_partitions": count, "replication_factor": copies, "configs": granted}
            if granted.get(SIZE, wanted.get(SIZE)) != wanted.get(SIZE):
                granted[SIZE] = str(_largest_size(client, name, topic, int(wanted[SIZE])))
            error, reply = _ask(client, name, topic)
            if error is errors.NoError and causes:
                said = f"{count} partition(s) and {granted}, since Kafka refused more"
                log.warning("Created %s with %s: %s", name, said, next(iter(causes)))
            if error in (errors.NoError, errors.TopicAlreadyExistsError):
                return  # another service may have been quicker
            if error is errors.InvalidReplicationFactorError:
                break
            causes[reply["error_message"] or error.description] = None
            if issubclass(error, errors.AuthorizationError):
                raise _refusal(name, [*causes])
    raise _refusal(name, [*causes] or [reply["error_message"]])


def _replications(client: KafkaAdminClient, name: str) -> Iterator[tuple[int, int]]:
    """Copies, and how many must take a write: the safest first. Higher defaults are kept."""
    _, usual = _ask(client, name, {}, validate_only=True)
    usual_in_sync = int((usual.get("configs") or {}).get(IN_SYNC, {}).get("value") or 1)
    for copies in range(max(COPIES, usual.get("replication_factor", 0)), 0, -1):
        yield copies, min(copies, max(usual_in_sync, 2 if copies >= COPIES else 1))
    yield BROKERS_DEFAULT, usual_in_sync


def _concessions(wanted: dict[str, str]) -> Iterator[dict[str, str]]:
    """Those settings, and then with more and more of them left to the broker."""

    def choices(key: str) -> list[str | None]:
        if key in ESSENTIAL:
            return [wanted[key]]
        return [wanted[key], str(LEAST_SIZE), None] if key == SIZE else [wanted[key], None]

    for values in product(*map(choices, wanted)):
        yield {key: value for key, value in zip(wanted, values, strict=True) if value}


def _largest_size(client: KafkaAdminClient, name: str, topic: dict[str, Any], most: int) -> int:
    def is_refused(size: int) -> bool:
        sized = topic | {"configs": topic["configs"] | {SIZE: str(size)}}
        return _ask(client, name, sized, validate_only=True)[0] is not errors.NoError

    if is_refused(LEAST_SIZE):
        return LEAST_SIZE
    return LEAST_SIZE + bisect_left(range(LEAST_SIZE + 1, most), True, key=is_refused)


def _ask(
    client: KafkaAdminClient, name: str, topic: dict[str, Any], validate_only: bool = False
) -> tuple[Any, dict[str, Any]]:
    """The class of Kafka's error, and its reply. Raises those that waiting may mend."""
    replies = client.create_topics({name: topic}, validate_only=validate_only, raise_errors=False)
    [reply] = replies["topics"]
    if (error := errors.for_code(reply["error_code"])).retriable:
        raise error(reply["error_message"])
    return error, reply


def _refusal(name: str, causes: list[str]) -> P2VError:
    said = "; ".join(cause.rstrip(".") for cause in dict.fromkeys([causes[0], causes[-1]]))
    return P2VError(
        f"Kafka refuses to create the topic {name}: {said}. "
        "Have it created for you: docs/services.md lists the topics."
    )
