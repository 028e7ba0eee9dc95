"""Tests against real servers, on loopback. A missing server fails them: run `make test-cluster`."""

import pytest

from tests.support.daemons import SERVER_PATH


@pytest.fixture(scope="session", autouse=True)
def servers_on_path():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", SERVER_PATH)
        yield
