import shutil
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress

import docker
import pytest
from redis import ConnectionError, Redis

from tests.services.deployment import (
    REDIS_PROGRAMS,
    Deployment,
    Stack,
    eventually,
    local_stack,
)
from tests.services.sinks import Table


def docker_answers():
    try:
        with closing(docker.from_env(timeout=5)) as client:
            return client.ping()
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def containers():
    from testcontainers.community.kafka import KafkaContainer
    from testcontainers.community.redis import RedisContainer

    kafka = KafkaContainer("confluentinc/cp-kafka:7.6.0").with_kraft()
    kafka.with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
    kafka.with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
    with kafka, RedisContainer("redis:8.8.0") as redis:
        address = f"{redis.get_container_host_ip()}:{redis.get_exposed_port(redis.port)}"
        yield {"P2V_KAFKA": kafka.get_bootstrap_server(), "P2V_REDIS": f"redis://{address}"}


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """Containers where a Docker engine answers, and the local stack otherwise."""
    source = containers() if docker_answers() else local_stack(tmp_path_factory.mktemp("stack"))
    with source as variables:
        yield variables


@pytest.fixture(scope="session")
def postgresql(tmp_path_factory):
    """The URL of one that has pgvector."""
    if docker_answers():
        from testcontainers.community.postgres import PostgresContainer

        with PostgresContainer("pgvector/pgvector:0.8.1-pg18", password="secret-word") as server:
            yield server.get_connection_url(driver=None)
        return
    stack = Stack(tmp_path_factory.mktemp("postgresql"))
    try:
        yield stack.postgresql()
    finally:
        stack.down()


@pytest.fixture
def pgbouncer_url(postgresql, tmp_path):
    """The database of `postgresql`, through a fresh pool in transaction mode."""
    stack = Stack(tmp_path / "pool")
    try:
        yield stack.pgbouncer(postgresql)
    finally:
        stack.down()


@pytest.fixture
def table(postgresql, deployment):
    return Table(postgresql, deployment.namespace)


@pytest.fixture
def deployment(servers, tmp_path):
    with Deployment(servers, tmp_path) as running:
        yield running
    print(running.logs())


@pytest.fixture
def no_vector_set(deployment):
    """It spares each trainer one process, in tests that never look at the set."""
    deployment.env["P2V_VECTOR_SET"] = "false"


@pytest.fixture
def start_redis(servers, tmp_path):
    program = shutil.which("redis-server", path=REDIS_PROGRAMS) or "redis-server"
    with ExitStack() as stack:

        def start(url, *options):
            command = [program, "--bind", "127.0.0.1", "--save", "", *map(str, options)]
            server = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
            stack.callback(server.kill)
            client = Redis.from_url(url)

            def answers():
                with suppress(ConnectionError):
                    return client.ping()

            eventually(answers, 20)
            return client

        yield start
