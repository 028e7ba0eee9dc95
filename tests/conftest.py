import contextlib
import os
import shutil

import pytest

from jupyter_profiler.cluster import registry
from tests.support.mock_host import MockHost
from tests.support.processes import ROOT
from tests.support.servers import private_jupyter_folders
from tests.support.workers import OLD_TENSORFLOW_PYTHON, Worker

_SETTINGS = (
    "JUPYTER_PROFILER_HOSTS",
    "JUPYTER_PROFILER_LOGDIR",
    "JUPYTER_PROFILER_TOKEN",
    "CLUSTER_SPEC",
    "TF_CONFIG",
    "AIP_",
    "JPY_",
)


def pytest_configure():
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        del os.environ[name]
    os.environ.update(TF_CPP_MIN_LOG_LEVEL="2", JAX_PLATFORMS="cpu")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's own settings, remembered hosts or caches."""
    home = tmp_path_factory.mktemp("home")
    for name, folder in private_jupyter_folders(home).items():
        monkeypatch.setenv(name, folder)
    agents = registry.folder()
    yield home
    shutil.rmtree(agents, ignore_errors=True)


@pytest.fixture(scope="session")
def shared_traces():
    folder = ROOT.parent / "shared" / "traces"
    if not folder.is_dir():
        required = os.environ.get("JUPYTER_PROFILER_REQUIRE_TRACES")
        (pytest.fail if required else pytest.skip)("the recorded traces are not in ../shared/traces")
    return folder


@pytest.fixture
def mock_host():
    """Call it to start a MockHost."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **settings: stack.enter_context(MockHost(*arguments, **settings))


@pytest.fixture(scope="session")
def tf_worker():
    with Worker("tensorflow") as worker:
        yield worker


@pytest.fixture(scope="session")
def jax_worker():
    with Worker("jax") as worker:
        yield worker


@pytest.fixture(scope="session")
def old_tensorflow_python():
    assert OLD_TENSORFLOW_PYTHON.exists(), "`make test` sets up TensorFlow 2.20 in .venv-tf220"
    return OLD_TENSORFLOW_PYTHON
