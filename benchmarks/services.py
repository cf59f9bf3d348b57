"""Kafka to Redis, at the defaults: a bare relay to compare with, a burst, and a rebuild."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from kafka import KafkaProducer

from benchmarks.libraries import generated, generated_file
from tests.services.deployment import Deployment, Service, eventually, local_stack

LIBRARY, BURST = 30_000, 15_000
SECONDS, REBUILD_RATE = 30, 20
# The same two hops through Kafka, with no work done on the way.
RELAY = """
import sys, kafka, redis
servers, url, source, target = sys.argv[1:]
reader = kafka.KafkaConsumer(source, bootstrap_servers=servers, auto_offset_reset="earliest")
writer, store = kafka.KafkaProducer(bootstrap_servers=servers), redis.Redis.from_url(url)
for message in reader:
    if target.endswith(":"):
        store.hset(target.encode() + message.key, "vector", message.value[:400])
    else:
        writer.send(target, message.value, message.key)
"""


def intake() -> dict[str, object]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        local_stack(Path(scratch)) as servers,
        running(servers) as (deployment, trainer, later),
    ):
        return _burst(deployment, trainer, later[:BURST])


def during_a_rebuild() -> list[dict[str, object]]:
    """The rebuild has one thread, and shares the two cores. It takes over within the time."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        local_stack(Path(scratch)) as servers,
        running(servers) as (deployment, trainer, later),
    ):
        count = REBUILD_RATE * SECONDS
        calm = latencies(deployment, later[:count], REBUILD_RATE)
        flags = "--state", deployment.state, "--threads", 1, "--accept-worse"
        rebuild = deployment.start("rebuild", *flags)
        beside = latencies(deployment, later[count : 3 * count], REBUILD_RATE)
        assert rebuild.poll() == 0 and "Taking over" in trainer.log()
    return [{"rebuild": "no", **percentiles(calm)}, {"rebuild": "yes", **percentiles(beside)}]


@contextmanager
def running(servers: dict[str, str]) -> Iterator[tuple[Deployment, Service, list[bytes]]]:
    folder, later = generated(LIBRARY)
    with tempfile.TemporaryDirectory() as scratch, Deployment(servers, Path(scratch)) as deployment:
        shutil.copytree(folder.path, deployment.state)
        deployment.start("ingest")
        trainer = deployment.start("trainer", "--state", deployment.state)
        deployment.wait_for_snapshot(LIBRARY)
        latencies(deployment, later[:500], 250)  # until the worker has joined and all is warm
        yield deployment, trainer, later[500:]


def bare_relay(servers: dict[str, str], rate: int) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch, Deployment(servers, Path(scratch)) as deployment:
        deployment.publish([])  # creates the topics
        name, later = deployment.namespace, generated_file(LIBRARY)[1]
        hops = (f"{name}.papers", f"{name}.deltas"), (f"{name}.deltas", f"{name}:paper:")
        command = [sys.executable, "-c", RELAY, servers["P2V_KAFKA"], servers["P2V_REDIS"]]
        relays = [subprocess.Popen([*command, *hop]) for hop in hops]
        try:
            latencies(deployment, later[:3000], 300)  # also warms the broker's compiler
            return latencies(deployment, later[3000 : 3000 + 16 * rate], rate)
        finally:
            for relay in relays:
                relay.kill()
                relay.wait()


def latencies(
    deployment: Deployment,
    lines: list[bytes],
    rate: float,
    beside: Sequence[dict] = (),
    to_vector_set: bool = False,
) -> list[float]:
    """From when each paper was due to be sent until a client has read its vector.

    One of the events `beside` is sent with each paper.
    """
    name, ids = deployment.namespace, [json.loads(line)["id"] for line in lines]
    with closing(
        KafkaProducer(bootstrap_servers=deployment.kafka, linger_ms=10, metrics_enabled=False)
    ) as producer:
        producer.partitions_for(f"{name}.papers")
        seconds: list[float] = []
        waiting, sent, started = [], 0, time.perf_counter()
        while len(seconds) < len(lines):
            while sent < len(lines) and sent / rate <= time.perf_counter() - started:
                producer.send(f"{name}.papers", lines[sent], ids[sent].encode())
                for event in beside[sent : sent + 1]:
                    producer.send(
                        f"{name}.papers", json.dumps(event).encode(), event["id"].encode()
                    )
                waiting.append(sent)
                sent += 1
            asked, pipeline = waiting[:100], deployment.redis.pipeline(transaction=False)
            for number in asked:
                if to_vector_set:
                    pipeline.execute_command("VISMEMBER", f"{name}:{{index}}:papers", ids[number])
                else:
                    pipeline.hget(f"{name}:paper:{ids[number]}", "vector")
            found = {n for n, vector in zip(asked, pipeline.execute(), strict=True) if vector}
            now = time.perf_counter() - started
            if waiting and now - waiting[0] / rate > 60:
                raise TimeoutError(f"{ids[waiting[0]]} got no vector")
            seconds += [now - number / rate for number in found]
            waiting = [number for number in waiting if number not in found]
            time.sleep(0.01)  # this driver shares the cores with what it measures
    return seconds


def _burst(deployment: Deployment, trainer: Service, lines: list[bytes]) -> dict[str, object]:
    total, started = LIBRARY + 500 + len(lines), time.perf_counter()
    deployment.produce("papers", lines)
    eventually(lambda: trainer.metric("p2v_library_size", of="papers") == total, 600, pause=0.5)
    published = time.perf_counter() - started
    eventually(lambda: trainer.metric("p2v_pairs_owed") == 0, 600, pause=0.5)
    return {
        "burst of": len(lines),
        "papers a second into Redis": len(lines) / published,
        "with all training paid": len(lines) / (time.perf_counter() - started),
    }


def percentiles(seconds: list[float]) -> dict[str, float]:
    median, p99, worst = 1000 * np.quantile(seconds, [0.5, 0.99, 1])
    return {"median ms": median, "p99 ms": p99, "worst ms": worst}
