import os
import subprocess
from pathlib import Path

import pytest

from tests.services.deployment import Deployment

STACK = Path(__file__).parents[2] / "deploy/local/stack"


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """The P2V_* variables of a real Kafka and a real Redis."""
    env = os.environ | {"P2V_STACK_DIR": str(tmp_path_factory.mktemp("stack"))}
    try:
        started = subprocess.run([STACK, "up"], env=env, capture_output=True, text=True)
        if started.returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(started.stderr)
        yield dict(line.removeprefix("export ").split("=") for line in started.stdout.splitlines())
    finally:
        subprocess.run([STACK, "down"], env=env, check=True)


@pytest.fixture
def deployment(servers, tmp_path):
    with Deployment(servers, tmp_path) as running:
        yield running
