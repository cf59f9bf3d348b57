"""The services as real processes, under a namespace of their own."""

import fcntl
import json
import os
import re
import resource
import signal
import socket
import subprocess
import time
import uuid
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis

from p2v_stream import P2V, VectorClient
from p2v_stream.formats.reading import Reading
from p2v_stream.model.feeding import quietly
from p2v_stream.settings import Settings
from p2v_stream.state.folder import StateFolder
from p2v_stream.streaming.ingest.publish import publish
from tests.helpers import P2V_COMMAND, contents, library_of, p2v, write_jsonl
from tests.processes import launch
from tests.services.proxy import Proxy

STACK = Path(__file__).parents[2] / "deploy/local/stack"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "p2v-stream"
REDIS_PROGRAMS = CACHE / "redis-8/bin"  # where the stack installs them
CAN_FILL_DISK = hasattr(resource, "prlimit")


class Stack(dict):
    """The P2V_* variables of a real Kafka and a real Redis, which can be killed and started."""

    def __init__(self, folder):
        self.folder, self.env = folder, os.environ | {"P2V_STACK_DIR": str(folder)}

    def up(self):
        self.update(self._start("up"))

    def postgresql(self):
        """Starts it, and returns its URL."""
        return self._start("postgresql")["POSTGRESQL_URL"]

    def pgbouncer(self, database_url):
        """Starts it before that database, and returns its URL."""
        return self._start("pgbouncer", database_url)["PGBOUNCER_URL"]

    def _start(self, *words):
        """The variables that it sets."""
        done = subprocess.run([STACK, *words], env=self.env, capture_output=True, text=True)
        if done.returncode:
            without_servers(done.stderr)
        return dict(line.removeprefix("export ").split("=", 1) for line in done.stdout.splitlines())

    def down(self):
        subprocess.run([STACK, "down"], env=self.env, check=True)

    def hide_kafka(self, host):
        """Before the first start. Clients will reach the broker through the proxy."""
        self.folder.mkdir(exist_ok=True)
        ports = free_ports(3)
        self.proxy = Proxy(ports[0], host)
        (self.folder / "ports.json").write_text(json.dumps(ports))
        listener = f"advertised.listeners=PLAINTEXT://{self.proxy.address}\n"
        (self.folder / "kafka.properties").write_text(listener)
        return self.proxy

    def kill(self, server):
        with (self.folder / server / "pid").open() as pid:
            os.kill(int(pid.read()), signal.SIGKILL)
            fcntl.flock(pid, fcntl.LOCK_SH)  # the server holds this lock until it has gone


@contextmanager
def local_stack(folder, proxy_at=None):
    stack = Stack(folder)
    try:
        with closing(stack.hide_kafka(proxy_at)) if proxy_at else nullcontext():
            stack.up()
            yield stack
    finally:
        stack.down()


def without_servers(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(str(reason))


def eventually(condition, seconds=120, pause=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def status_of(pid):
    """The fields of its `stat` file, from its state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def is_running(pid):
    with suppress(OSError):
        return status_of(pid)[0] != "Z"
    return False


class Service:
    """It has the methods of its process too."""

    def __init__(self, words, env, log, command=(P2V_COMMAND,), fresh=False):
        self._log, self._process = log, launch([*command, *words], env, log, fresh=fresh)

    def __getattr__(self, name):
        return getattr(self._process, name)

    def log(self):
        return self._log.read_text()

    def says(self, pattern):
        return eventually(lambda: re.search(pattern, self.log()))

    def fails_with(self, *phrases):
        assert self.wait(60) == 1 and "Traceback" not in self.log(), self.log()
        assert all(phrase in self.log() for phrase in phrases), self.log()

    def stop(self):
        self.terminate()
        assert self.wait(60) == 0, self.log()

    @contextmanager
    def paused(self):
        self.send_signal(signal.SIGSTOP)
        yield
        self.send_signal(signal.SIGCONT)

    def followers(self):
        """Their process ids, by name."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if status_of(process.name)[1] == str(self.pid):
                    words = (process / "cmdline").read_text().split("\0")
                    if "p2v_stream.streaming.followers" in words:
                        found[words[-2]] = int(process.name)
        return found

    def fill_disk(self, is_full):
        """A limit on the size of its files stands in for a full disk."""
        limit = 4000 if is_full else resource.RLIM_INFINITY
        resource.prlimit(self.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def exposition(self):
        with build_opener(ProxyHandler({})).open(self.says(r"http://\S+")[0]) as reply:
            return reply.read().decode()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.exposition())
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


class Deployment:
    def __init__(self, servers, folder):
        self.folder, self.state = folder, folder / "state"
        self.namespace, self.kafka = f"test-{uuid.uuid4().hex[:8]}", servers["P2V_KAFKA"]
        self.env = os.environ | dict(servers) | {"P2V_NAMESPACE": self.namespace}
        self.look_at(servers["P2V_REDIS"])
        self._services = []

    def look_at(self, url):
        self.redis, self.client = Redis.from_url(url), VectorClient(url, self.namespace)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for service in self._services:
            service.kill()
            service.wait()

    def logs(self):
        return "\n".join(f"{service.args}\n{service.log()}" for service in self._services)

    def start(self, *words, **options):
        log = self.folder / f"log-{len(self._services)}"
        self._services.append(Service(words, self.env, log, **options))
        return self._services[-1]

    def trainer(self, *flags, **options):
        words = "trainer", "--state", self.state, "--effort", 0.3, "--threads", 1
        return self.start(*words, *flags, **options)

    def admin(self):
        return closing(KafkaAdminClient(bootstrap_servers=self.kafka))

    def publish(self, records):
        """In this process, which is quicker than the command. With none, it creates the topics."""
        file = write_jsonl(self.folder / "events.jsonl", records)
        publish(Reading(file), Settings(kafka=self.kafka, namespace=self.namespace), quietly)

    def publish_by_command(self, records):
        p2v("publish", write_jsonl(self.folder / "events.jsonl", records), env=self.env)

    def produce(self, topic, messages, codec=None, **options):
        """As any other client would: with no keys."""
        settings = {"bootstrap_servers": self.kafka, "linger_ms": 20, "compression_type": codec}
        with closing(KafkaProducer(**settings)) as producer:
            for message in messages:
                value = json.dumps(message).encode() if isinstance(message, dict) else message
                producer.send(f"{self.namespace}.{topic}", value, **options)
            producer.flush()

    def consume(self, topic):
        with closing(KafkaConsumer(bootstrap_servers=self.kafka)) as consumer:
            name, messages = f"{self.namespace}.{topic}", []
            partitions = [
                TopicPartition(name, n) for n in consumer.partitions_for_topic(name) or [0]
            ]
            consumer.assign(partitions)
            for partition in partitions:
                consumer.seek(partition, 0)
            while len(messages) < sum(consumer.end_offsets(partitions).values()):
                messages += chain.from_iterable(consumer.poll(timeout_ms=200).values())
            return messages

    def names(self, kind):
        prefix = f"{self.namespace}:{kind}:"
        return {key.decode().removeprefix(prefix) for key in self.redis.scan_iter(f"{prefix}*")}

    def wait_for_snapshot(self, papers):
        return eventually(lambda: (self.client.snapshot() or {}).get("papers") == papers)

    def assert_holds(self, events):
        """The folder and Redis's keys are what these events make, with no faults."""
        library, expected = (
            StateFolder(self.state).load(Settings()).engine.library,
            library_of(events),
        )
        assert contents(library) == contents(expected)
        assert self.names("paper") == contents(expected)[0].keys()
        assert self.names("author") == {*expected.authors.keys} - {""}
        aliases = expected.ids.aliases
        assert self.names("alias") == {a for a in aliases if expected.ids.find_paper(a) is not None}

    def wait_for(self, **counts):
        library = P2V(self.state)
        eventually(lambda: any(self.state.glob("checkpoint-*[0-9]")))
        eventually(lambda: counts.items() <= library.stats().items())


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]
