import pytest

from tests.server.running import running_server


@pytest.fixture(scope="session")
def server():
    """The default limits, but for deadlines that a busy test machine cannot miss."""
    with running_server(workers=2, timeout_seconds=300, train_timeout_seconds=300) as server:
        yield server


@pytest.fixture
def http(server):
    return server.http
