"""Network namespaces on this machine, so that a service can be cut off from its servers."""

import os
import random
import shutil
import subprocess
from contextlib import contextmanager


def _ip(words, check=True):
    return subprocess.run(["ip", *words.split()], check=check, capture_output=True).returncode


def can_isolate():
    if os.geteuid() or not shutil.which("ip") or _ip(f"netns add p2v-{os.getpid()}", check=False):
        return False
    return not _ip(f"netns delete p2v-{os.getpid()}")


class Host:
    """A namespace whose one link leads to the `gateway`, an address of the test's own."""

    def __init__(self, name, gateway, address):
        self.name, self.address, self.prefix = name, address, ("ip", "netns", "exec", name)
        _ip(f"netns add {name}")
        _ip(f"link add {name} type veth peer name uplink netns {name}")
        _ip(f"address add {gateway} peer {address} dev {name}")
        _ip(f"-n {name} address add {address} peer {gateway} dev uplink")
        _ip(f"-n {name} link set lo up")
        _ip(f"-n {name} link set uplink up")
        self.connect()

    def cut(self):
        """Packets are lost without a word, and connections stay open."""
        _ip(f"link set {self.name} down")

    def connect(self):
        _ip(f"link set {self.name} up")


class Network:
    def __init__(self, subnet, names):
        self.gateway = f"{subnet}.1"
        self.hosts = [Host(name, self.gateway, f"{subnet}.{n}") for n, name in enumerate(names, 2)]


@contextmanager
def private_network(n_hosts):
    """Its addresses are of the range that is set aside for benchmarks."""
    names = [f"p2v{os.getpid()}-{number}" for number in range(n_hosts)]
    try:
        yield Network(f"198.18.{random.SystemRandom().randrange(256)}", names)
    finally:
        for name in names:
            _ip(f"link delete {name}", check=False)
            _ip(f"netns delete {name}", check=False)
