"""Papers, with corrections and deletions mixed in, through seeded faults and mistakes."""

import json
import os
import random
import shutil
import signal
import time
import traceback
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

import numpy as np
from kafka import KafkaProducer

from p2v_stream import P2V, Interests
from p2v_stream.events.schema import key_of, to_event
from p2v_stream.settings import Settings
from p2v_stream.state.checkpoint import read_manifest
from p2v_stream.state.folder import StateFolder
from tests.format_1 import downgrade
from tests.helpers import P2V_COMMAND, library_of, p2v
from tests.sabotage import DIE, MERGING_EVERY_BLOCK, SMALL_BLOCKS, WITH_SMALL_BLOCKS, sabotaged
from tests.services.deployment import CAN_FILL_DISK, Deployment, eventually, is_running, local_stack
from tests.services.failover import RedisPair
from tests.services.network import can_isolate, private_network
from tests.services.proxy import Proxy
from tests.services.sinks import Table, Topic, assert_equal_to

FAULTS = {
    "kill trainer": 6,
    "kill in merge": 3,
    "kill in migration": 2,
    "kill follower": 6,
    "hang follower": 2,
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
NETWORK_FAULTS = {"cut trainer off": 3, "cut workers off": 2}  # these need root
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


@contextmanager
def campaign(folder, seed):
    """With servers of its own. Where it can, it runs the services in network namespaces."""
    with ExitStack() as stack:
        network = stack.enter_context(private_network(2)) if can_isolate() else None
        gateway = network.gateway if network else "127.0.0.1"
        servers = stack.enter_context(local_stack(folder / "stack", gateway))
        table_url = servers.postgresql()
        redis = stack.enter_context(closing(RedisPair(folder, gateway)))
        database = stack.enter_context(closing(Proxy(urlsplit(table_url).port, gateway)))
        deployment = stack.enter_context(Deployment(servers, folder))
        through_proxy = table_url.replace(f"127.0.0.1:{database.target}", database.address)
        deployment.env |= {"P2V_KAFKA": servers.proxy.address, "P2V_REDIS": redis.url}
        deployment.env["P2V_SINK"] = f"kafka,{through_proxy}"
        table = Table(table_url, deployment.namespace)
        try:
            yield Campaign(deployment, servers, redis, table, network, seed)
        except AssertionError:
            print(deployment.logs()[-20_000:])
            raise


class Campaign:
    """A fault is a method. One that lasts returns the call that ends it."""

    def __init__(self, deployment, stack, redis, table, network, seed):
        self._deployment, self._stack, self._rng = deployment, stack, random.Random(seed)
        self._redis, self._table, self._network, self._damaged = redis, table, network, None
        self.kinds = FAULTS | (NETWORK_FAULTS if network else {})
        deployment.look_at(self._redis.primary_url)
        self._workers = [self._start_worker() for _ in range(2)]
        self._trainer = self._start_trainer()

    def run(self, papers, n_faults):
        """Every kind of fault comes at least once. Returns how often each did."""
        rng, deployment = self._rng, self._deployment
        kinds = self.kinds
        faults = [*kinds, *rng.choices([*kinds], [*kinds.values()], k=n_faults - len(kinds))]
        rng.shuffle(faults)
        events, topic = with_edits(papers, rng), f"{deployment.namespace}.papers"
        self._workers[0].says("Reading")
        self._trainer.says("Publishing")
        Interests(deployment.state).add("first", text=papers[0]["title"], per_week=20)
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
        waiting = "p2v_pairs_owed", "p2v_unpublished_seconds", "p2v_sink_lag_seconds"
        eventually(lambda: not any(map(self._trainer.metric, waiting)), 600, pause=1)
        eventually(self._sinks_are_equal, 600, pause=5)
        for service in (*self._workers, self._trainer):
            service.stop()
        deployment.assert_holds(events)
        stats = P2V(deployment.state).stats()
        assert stats["rejected"] == n_faults
        self._assert_sinks_are_equal()
        return Counter(faults), stats

    def _sinks_are_equal(self):
        try:
            self._assert_sinks_are_equal()
        except AssertionError:
            traceback.print_exc(limit=-1)
            return False
        return True

    def _assert_sinks_are_equal(self):
        """Each holds the library's own papers, with its very vectors."""
        deployment, redis = self._deployment, self._deployment.redis
        model = StateFolder(deployment.state).read(Settings()).model
        for place in (self._table, Topic(deployment)):
            assert_equal_to(model, place.papers())
        ids, vectors = P2V(deployment.state).vectors()
        assert deployment.names("paper") == {*ids}
        assert np.array_equal(deployment.client.vectors(ids), vectors)
        if redis.command_list(pattern="vadd"):
            index, asked = f"{deployment.namespace}:{{index}}:papers", redis.pipeline(False)
            for name in ids:
                asked.execute_command("VEMB", index, name)
            blank = model.blank(np.array([*map(model.library.ids.find, ids)], np.int32))
            members = asked.execute()
            assert [not member for member in members] == blank.tolist()
            assert redis.execute_command("VCARD", index) == np.count_nonzero(~blank)
            held = np.array([*filter(None, members)], float)
            np.testing.assert_allclose(held, vectors[~blank], atol=1e-5)
        alerts = {m.key.decode().partition("\t")[2]: m.value for m in deployment.consume("alerts")}
        assert all(model.library.ids.find_paper(id) is not None for id in alerts if alerts[id])

    def _wait_until_flowing(self, producer, topic, number, events):
        """A paper goes down each partition, and must reach Redis."""
        probes = [{"id": f"probe {number}.{partition}"} for partition in range(8)]
        for partition, probe in enumerate(probes):
            producer.send(topic, json.dumps(probe).encode(), partition=partition)
        events += probes
        keys = [f"{self._deployment.namespace}:paper:{probe['id']}" for probe in probes]
        eventually(lambda: self._deployment.redis.exists(*keys) == len(keys), 180)

    def _start_trainer(self, command=WITH_SMALL_BLOCKS):
        flags = "--checkpoint-seconds", 1, "--effort", 0.05
        if self._network:
            host = self._network.hosts[0]
            command, flags = (*host.prefix, *command), (*flags, "--metrics-host", host.address)
        return self._deployment.trainer(*flags, command=command)

    def _start_worker(self):
        prefix = self._network.hosts[1].prefix if self._network else ()
        return self._deployment.start("ingest", command=(*prefix, P2V_COMMAND))

    def _strike_a_follower(self, signal_number):
        _, pid = self._rng.choice(sorted(eventually(self._trainer.followers).items()))
        with suppress(ProcessLookupError):  # it was found hung just now
            os.kill(pid, signal_number)

    def _cut_off(self, host):
        host.cut()
        ends = time.monotonic() + self._rng.uniform(1, 8)
        return lambda: time.sleep(max(ends - time.monotonic(), 0)) or host.connect()

    def _stop_trainer(self):
        followers = self._trainer.followers().values()
        self._trainer.kill()
        self._trainer.wait()
        eventually(lambda: not any(map(is_running, followers)), 10)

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
        self._die_and_restart(BLOCK, "make_working", self._rng.randint(2, 6), MERGING_EVERY_BLOCK)

    def kill_in_migration(self):
        self._stop_trainer()
        downgrade(self._deployment.state)
        nth = self._rng.randint(1, 20)
        reading = "p2v_stream.state.format_1", self._rng.choice(["_text", "_vectors"]), 1
        steps = reading, (BLOCK, "make_saved", nth), (SAVED_FILE, "seal", nth), PRUNING
        self._die_and_restart(*self._rng.choice(steps), SMALL_BLOCKS)

    def kill_follower(self):
        self._strike_a_follower(signal.SIGKILL)

    def hang_follower(self):
        """Later faults come meanwhile."""
        self._strike_a_follower(signal.SIGSTOP)

    def cut_trainer_off(self):
        return self._cut_off(self._network.hosts[0])

    def cut_workers_off(self):
        return self._cut_off(self._network.hosts[1])

    def kill_worker(self):
        self._workers.pop(self._rng.randrange(len(self._workers))).kill()
        self._workers.append(self._start_worker())

    def workers_join_and_leave(self):
        self._workers.append(self._start_worker())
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
