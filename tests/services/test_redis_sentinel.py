"""Redis under a real Sentinel."""

import shutil
import subprocess
from contextlib import suppress
from urllib.parse import quote

import pytest
import trustme
from redis import ConnectionError, Redis, ResponseError

from p2v_stream import P2VError, VectorClient
from tests.helpers import PAPERS
from tests.services.deployment import REDIS_PROGRAMS, eventually, free_ports

PASSWORD, SENTINELS_PASSWORD = "open/sesame#7", "sentinel&sesame"


class Watched:
    """A primary, its replica and a Sentinel, with passwords and TLS."""

    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        *self.ports, self.sentinel_port, self.unused_port = free_ports(4)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        issued = authority.issue_cert("127.0.0.1")
        issued.private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")

    def start(self):
        first, second = self.ports
        shared = f'requirepass "{PASSWORD}"\nmasterauth "{PASSWORD}"\nrepl-diskless-sync-delay 0\n'
        self._start(first, shared)
        replica = self._start(second, f"{shared}replicaof 127.0.0.1 {first}\n")
        eventually(lambda: replica.info("replication")["master_link_status"] == "up")
        watching = (
            f'requirepass "{SENTINELS_PASSWORD}"\nsentinel monitor papers 127.0.0.1 {first} 1\n'
            f'sentinel auth-pass papers "{PASSWORD}"\n'
            "sentinel down-after-milliseconds papers 1000\nsentinel failover-timeout papers 3000\n"
        )
        sentinel = self._start(self.sentinel_port, watching, SENTINELS_PASSWORD, "--sentinel")
        eventually(lambda: sentinel.sentinel_slaves("papers"))

    def url(self, name="papers", password=PASSWORD, sentinels_password=SENTINELS_PASSWORD):
        """The first Sentinel in it is down."""
        return (
            f"rediss+sentinel://:{quote(password, '')}@127.0.0.1:{self.unused_port},"
            f"127.0.0.1:{self.sentinel_port}/{name}/2?ssl_ca_certs={self.folder / 'ca.pem'}"
            f"&sentinel_password={quote(sentinels_password, '')}"
        )

    def client(self, port, password=PASSWORD, db=0):
        url = f"rediss://:{quote(password, '')}@127.0.0.1:{port}/{db}"
        return Redis.from_url(url, ssl_ca_certs=self.folder / "ca.pem")

    def _start(self, port, settings, password=PASSWORD, *flags):
        (config := self.folder / f"{port}.conf").write_text(
            f"bind 127.0.0.1\nport 0\ntls-port {port}\n"
            "tls-cert-file own.pem\ntls-key-file own.pem\n"
            "tls-ca-cert-file ca.pem\ntls-auth-clients no\ntls-replication yes\n"
            f"dbfilename {port}.rdb\nlogfile {port}.log\n{settings}"
        )
        program = shutil.which("redis-server", path=REDIS_PROGRAMS) or "redis-server"
        self.processes[port] = subprocess.Popen([program, config, *flags], cwd=self.folder)
        client = self.client(port, password)

        def answers():
            with suppress(ConnectionError, ResponseError):
                return client.ping()

        eventually(answers, 20)
        return client


@pytest.fixture
def watched(servers, tmp_path):
    group = Watched(tmp_path)
    try:
        group.start()
        yield group
    finally:
        for process in group.processes.values():
            process.kill()
            process.wait()


def test_the_trainer_and_a_client_follow_a_failover(deployment, watched):
    def has_papers(count):
        with suppress(P2VError):  # while there is no primary
            return (client.snapshot() or {}).get("papers") == count

    deployment.env["P2V_REDIS"] = watched.url()
    client = VectorClient(watched.url(), deployment.namespace)
    deployment.start("ingest")
    trainer = deployment.trainer()
    deployment.publish(PAPERS[:10])
    eventually(lambda: has_papers(10))
    watched.processes[watched.ports[0]].kill()
    deployment.publish(PAPERS[10:20])
    eventually(lambda: has_papers(20))
    trainer.stop()
    deployment.redis = watched.client(watched.ports[1], db=2)
    deployment.assert_holds(PAPERS[:20])
    assert "sesame" not in deployment.logs()


def test_a_mistake_is_named_without_the_passwords(watched):
    for url, cause in [
        (watched.url(name="paper"), "No master found for 'paper'"),
        (watched.url(password="sesame"), "invalid username-password"),
        (watched.url(sentinels_password="sesame"), "invalid username-password"),
        (watched.url(name=""), "host/name"),
        (watched.url().replace("%2F", "/"), "percent-encoded"),
        (watched.url() + "&colour=red", "no option 'colour'"),
    ]:
        with pytest.raises(P2VError, match=cause) as refusal:
            VectorClient(url).snapshot()
        assert "sesame" not in str(refusal.value)
