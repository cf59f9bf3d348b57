import os
from contextlib import suppress

import pytest
from hypothesis import settings

from p2v_stream import P2V
from tests.helpers import PAPERS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    """The tests' folders go into memory, if it has room: on a disk, they mostly wait for fsync."""
    with suppress(OSError):
        memory = os.statvfs("/dev/shm")
        if memory.f_bavail * memory.f_frsize > 8e9 and not memory.f_flag & os.ST_NOEXEC:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", os.environ.get("TMPDIR", "/dev/shm"))


def pytest_collection_modifyitems(items):
    """The slow tests start first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("cluster", "services", "web"))


def pytest_make_parametrize_id(val, argname):
    """Every worker must collect the same ids, and compressed bytes hold the time of day."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session", autouse=True)
def no_settings_from_the_shell():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("P2V_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A state folder that holds PAPERS. Tests only read it."""
    folder = tmp_path_factory.mktemp("trained")
    P2V(folder, threads=1, effort=0.4).train(PAPERS)
    return folder
