"""Two Redis servers behind one address, as a managed service has them."""

import shutil
import subprocess
from contextlib import suppress

from redis import ConnectionError, Redis

from tests.services.deployment import REDIS_PROGRAMS, eventually, free_ports
from tests.services.proxy import Proxy


class RedisPair:
    def __init__(self, folder, host="127.0.0.1"):
        self._folder, self._ports, self._servers = folder, free_ports(2), {}
        self.proxy = Proxy(self._ports[0], host)
        self.url = f"redis://{self.proxy.address}"
        for port in self._ports:
            self.start(port)

    @property
    def primary_url(self):
        return f"redis://127.0.0.1:{self._ports[0]}"

    def start(self, port=None):
        port = port or self._ports[0]
        (folder := self._folder / f"redis-{port}").mkdir(exist_ok=True)
        program = shutil.which("redis-server", path=REDIS_PROGRAMS) or "redis-server"
        options = f"--bind 127.0.0.1 --port {port} --repl-diskless-sync-delay 0 --logfile log"
        self._servers[port] = subprocess.Popen(
            [program, *options.split(), "--save", ""], cwd=folder
        )

        def answers():
            with suppress(ConnectionError):
                return Redis("127.0.0.1", port, retry=None).ping()

        eventually(answers)

    def kill(self, port=None):
        server = self._servers[port or self._ports[0]]
        server.kill()
        server.wait()

    def fail_over(self):
        """The old primary becomes a replica, and keeps its connections."""
        old, new = (Redis("127.0.0.1", port) for port in self._ports)
        new.replicaof("127.0.0.1", self._ports[0])
        eventually(lambda: new.info("replication")["master_link_status"] == "up")
        new.replicaof("NO", "ONE")
        self._ports.reverse()
        self.proxy.target = self._ports[0]
        old.replicaof("127.0.0.1", self._ports[0])

    def close(self):
        self.proxy.close()
        for port in self._ports:
            self.kill(port)
