import pytest

from tests.services.deployment import Deployment, NoServers, local_stack, without_servers


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    try:
        with local_stack(tmp_path_factory.mktemp("stack")) as variables:
            yield variables
    except NoServers as reason:
        without_servers(reason)


@pytest.fixture
def deployment(servers, tmp_path):
    with Deployment(servers, tmp_path) as running:
        yield running
    print(running.logs())
