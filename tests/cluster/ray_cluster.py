"""A real Ray cluster on loopback, whose nodes have one CPU each. It runs this file."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ray._private import ray_constants
from ray.cluster_utils import Cluster

from p2v_stream.cluster.connection import ON_LOOPBACK, private_variables

NODE = {"num_cpus": 1, "memory": 4_000_000_000, "object_store_memory": 1_500_000_000}


@dataclass
class RayCluster:
    address: str
    variables: dict[str, str]  # that a driver needs
    session: int

    @property
    def env(self):
        return os.environ | self.variables

    def join(self):
        """Lets this process be a driver, for good."""
        os.environ.update(self.variables)
        ray_constants.ENABLE_RAY_CLUSTER = False  # `ON_LOOPBACK`, as Ray read it on import

    def workers(self):
        """The process id and title of each worker, on Linux."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getsid(pid := int(process.name)) == self.session:
                    found[pid] = (process / "cmdline").read_text().strip("\0 ")
        return {pid: title for pid, title in found.items() if title.startswith("ray::")}


@contextmanager
def ray_cluster(n_nodes, pinned=False):
    """If `pinned`, node n runs on core n alone. The first node is the head."""
    variables = ON_LOOPBACK | {"RAY_AUTH_TOKEN": secrets.token_hex()}
    # Ray's sockets are in its folder, whose path must therefore be short.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        env = os.environ | private_variables(Path(home)) | variables | {"RAY_TMPDIR": home}
        command = sys.executable, __file__, str(n_nodes), str(int(pinned))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as nodes:
            try:
                address = nodes.stdout.readline().strip()
                assert address.startswith("127.0.0.1:"), address
                yield RayCluster(address, variables, nodes.pid)
            finally:
                os.killpg(nodes.pid, signal.SIGKILL)  # workers leave when their node has gone


def _run_nodes(n_nodes, pinned):
    cluster = Cluster()
    for number in range(int(n_nodes)):
        if int(pinned):
            os.sched_setaffinity(0, {number})
        cluster.add_node(**NODE, include_dashboard=False)
    print(cluster.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _run_nodes(*sys.argv[1:])
