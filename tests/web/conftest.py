import shutil
from contextlib import closing

import pytest

from p2v_stream import P2V
from tests.helpers import JournalWriter
from tests.web.browsing import browser, page, phone  # noqa: F401
from tests.web.sample_site import site  # noqa: F401
from tests.web.serving import WRITE_TOKEN, api_of


@pytest.fixture(scope="session")
def state(trained, tmp_path_factory):
    """A copy, since a server fills the folder's cache. Its forecaster is fitted once for all."""
    copy = shutil.copytree(trained, tmp_path_factory.mktemp("web") / "state")
    P2V(copy).influence()
    return copy


@pytest.fixture(scope="session")
def api(state):
    with api_of(state, write_token=WRITE_TOKEN) as client:
        yield client


@pytest.fixture
def own_state(state, tmp_path):
    return shutil.copytree(state, tmp_path / "state", ignore=shutil.ignore_patterns("map-*"))


@pytest.fixture
def writer(own_state):
    with closing(JournalWriter(own_state)) as writing:
        yield writing
