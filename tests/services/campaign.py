"""Papers, with corrections and deletions mixed in, through seeded faults and mistakes."""

import json
import random
import shutil
import time
from collections import Counter
from contextlib import closing

import numpy as np
from kafka import KafkaProducer

from p2v_stream import P2V
from p2v_stream.events.schema import key_of, to_event
from p2v_stream.state.checkpoint import read_manifest
from tests.format_1 import downgrade
from tests.helpers import library_of, p2v
from tests.sabotage import DIE, MERGING_EVERY_BLOCK, SMALL_BLOCKS, WITH_SMALL_BLOCKS, sabotaged
from tests.services.deployment import CAN_FILL_DISK, eventually
from tests.services.failover import RedisPair

FAULTS = {
    "kill trainer": 6,
    "kill in merge": 3,
    "kill in migration": 2,
    "kill worker": 4,
    "workers join and leave": 2,
    "damage checkpoint": 2,
    "kill redis": 2,
    "empty redis": 1,
    "kill kafka": 1,
    "wrong folder": 2,
    "restore backup": 2,
    "fill redis": 2,
    "fail over": 2,
    "hang redis": 1,
    "hang kafka": 0.5,  # its clients take half a minute to give up on a connection
} | ({"fill disk": 1} if CAN_FILL_DISK else {})
NOT_AN_EVENT = b'{"title": "no id"}'
BLOCK, SAVED_FILE = "p2v_stream.storage.blocks:Block", "p2v_stream.storage.files:SavedFile"
PRUNING = "p2v_stream.state.folder:StateFolder", "_prune", 1


def with_edits(papers, rng):
    """No paper is edited under two keys, as Kafka would not order those edits."""
    events, untouched, deleted = [], [], []
    for paper in papers:
        events.append(paper)
        untouched.append(paper)
        if len(untouched) > 2 and rng.random() < 0.15:
            old = untouched.pop(rng.randrange(len(untouched)))
            name, edit = old["id"], rng.randrange(6)
            if edit == 0:
                events += [{"id": name, "title": f"Corrected {n} times"} for n in range(3)]
            elif edit == 1:
                events.append({"id": name, "aliases": [f"alias of {name}"]})
            elif edit == 2:
                survivor = untouched.pop(rng.randrange(len(untouched)))
                events.append({"id": name, "merged_into": survivor["id"]})
            elif edit == 3:
                events.append({"citing": name, "cited": f"outside {name}", "context": "See there."})
                events.append({"citing": name, "cited": f"outside {name}", "deleted": True})
            else:
                events.append({"id": name, "deleted": True})
                deleted.append(old)
        elif deleted and rng.random() < 0.01:
            events.append(deleted.pop(rng.randrange(len(deleted))))
    return events


class Campaign:
    """A fault is a method. One that lasts returns the call that ends it."""

    def __init__(self, deployment, stack, seed):
        self._deployment, self._stack, self._rng = deployment, stack, random.Random(seed)
        self._redis, self._damaged = RedisPair(deployment.folder), None
        deployment.env["P2V_REDIS"] = self._redis.url
        deployment.look_at(self._redis.primary_url)
        self._workers = [deployment.start("ingest") for _ in range(2)]
        self._trainer = self._start_trainer()

    def close(self):
        self._redis.close()

    def run(self, papers, n_faults):
        """Every kind of fault comes at least once. Returns how often each did."""
        rng, deployment = self._rng, self._deployment
        faults = [*FAULTS, *rng.choices([*FAULTS], [*FAULTS.values()], k=n_faults - len(FAULTS))]
        rng.shuffle(faults)
        events, topic = with_edits(papers, rng), f"{deployment.namespace}.papers"
        self._workers[0].says("Reading")
        self._trainer.says("Publishing")
        options = {"delivery_timeout_ms": 600_000, "reconnect_backoff_max_ms": 1000}
        with closing(KafkaProducer(bootstrap_servers=deployment.kafka, **options)) as producer:
            parts = np.array_split(np.arange(len(events)), n_faults)
            for number, (fault, part) in enumerate(zip(faults, parts, strict=True)):
                sent = [producer.send(topic, NOT_AN_EVENT)]
                strikes_at = rng.choice(part)
                for at in part:
                    key = key_of(to_event(events[at])).encode()
                    sent.append(producer.send(topic, json.dumps(events[at]).encode(), key))
                    time.sleep(1.5 / len(part))  # so that the fault meets events on their way
                    if at == strikes_at:
                        mend = getattr(self, fault.replace(" ", "_"))()
                if mend:
                    mend()
                for acknowledgement in sent:
                    acknowledgement.get(600)
                self._wait_until_flowing(producer, topic, number, events)
        expected = library_of(events).counts()
        deployment.wait_for(papers=expected["papers"], citations=expected["citations"])
        eventually(lambda: self._trainer.metric("p2v_trainer_lag_messages") == 0)
        for service in (*self._workers, self._trainer):
            service.stop()
        deployment.assert_holds(events)
        library = P2V(deployment.state)
        assert library.stats()["rejected"] == n_faults
        named = library.vectors()
        np.testing.assert_allclose(deployment.client.vectors(named.ids), named.vectors, atol=1e-5)
        return Counter(faults)

    def _wait_until_flowing(self, producer, topic, number, events):
        """A paper goes down each partition, and must reach Redis."""
        probes = [{"id": f"probe {number}.{partition}"} for partition in range(8)]
        for partition, probe in enumerate(probes):
            producer.send(topic, json.dumps(probe).encode(), partition=partition)
        events += probes
        keys = [f"{self._deployment.namespace}:paper:{probe['id']}" for probe in probes]
        eventually(lambda: self._deployment.redis.exists(*keys) == len(keys), 180)

    def _start_trainer(self, command=WITH_SMALL_BLOCKS):
        return self._deployment.trainer(
            "--checkpoint-seconds", 1, "--effort", 0.05, command=command
        )

    def _stop_trainer(self):
        self._trainer.kill()
        self._trainer.wait()

    def _die_and_restart(self, place, name, nth, setup):
        """Every trainer begins with a save, and so comes that far."""
        doomed = self._start_trainer(sabotaged(place, name, nth, DIE, setup))
        assert doomed.wait(120) == -9, doomed.log()
        self._trainer = self._start_trainer()

    def kill_trainer(self):
        self._stop_trainer()
        self._trainer = self._start_trainer()

    def kill_in_merge(self):
        """With some blocks merged into new files, which no checkpoint names yet."""
        self._stop_trainer()
        self._die_and_restart(BLOCK, "_write", self._rng.randint(2, 6), MERGING_EVERY_BLOCK)

    def kill_in_migration(self):
        self._stop_trainer()
        downgrade(self._deployment.state)
        nth = self._rng.randint(1, 20)
        reading = "p2v_stream.state.format_1", self._rng.choice(["_text", "_vectors"]), 1
        steps = reading, (BLOCK, "make_saved", nth), (SAVED_FILE, "seal", nth), PRUNING
        self._die_and_restart(*self._rng.choice(steps), SMALL_BLOCKS)

    def kill_worker(self):
        self._workers.pop(self._rng.randrange(len(self._workers))).kill()
        self._workers.append(self._deployment.start("ingest"))

    def workers_join_and_leave(self):
        self._workers.append(self._deployment.start("ingest"))
        self._workers[0].says("Reading")
        self._workers.pop(0).stop()

    def damage_checkpoint(self):
        def checkpoints():
            return sorted(self._deployment.state.glob("checkpoint-*[0-9]"))

        eventually(lambda: len(checkpoints()) >= 2 and self._damaged not in checkpoints())
        self._stop_trainer()
        *_, older, self._damaged = checkpoints()
        shared, own = (
            {f.name for f in read_manifest(one).contents.blocks()} for one in (older, self._damaged)
        )
        blocks = sorted(self._deployment.state / "blocks" / name for name in own - shared)
        file = self._rng.choice([*sorted(self._damaged.iterdir()), *blocks])
        file.write_bytes(file.read_bytes()[:-1])
        self._trainer = self._start_trainer()

    def kill_redis(self):
        self._redis.kill()
        time.sleep(self._rng.random())
        self._redis.start()

    def empty_redis(self):
        self._deployment.redis.flushall()

    def kill_kafka(self):
        self._stack.kill("kafka")
        self._stack.up()

    def wrong_folder(self):
        mistaken = self._deployment.trainer("--state", self._new_folder())
        return lambda: mistaken.fails_with("belongs to")

    def restore_backup(self):
        before, self._deployment.state = self._deployment.state, self._new_folder()
        p2v("backup", "--state", before, "--out", self._deployment.state)
        replaced, self._trainer = self._trainer, self._start_trainer()
        replaced.fails_with("A newer trainer")
        shutil.rmtree(before)

    def fill_redis(self):
        self._deployment.redis.config_set("maxmemory", 1)
        return lambda: self._deployment.redis.config_set("maxmemory", 0)

    def fill_disk(self):
        self._trainer.fill_disk(True)
        return lambda: self._trainer.fill_disk(False)

    def fail_over(self):
        self._redis.fail_over()
        self._deployment.look_at(self._redis.primary_url)

    def hang_redis(self):
        self._redis.proxy.hang()

    def hang_kafka(self):
        self._stack.proxy.hang()

    def _new_folder(self):
        return self._deployment.folder / f"folder-{self._rng.getrandbits(32)}"
