"""Three environments cover every way to install: each differs from the others in all it can."""

import shutil
import sys

import pytest
import tomllib

from tests.browser.conftest import browser, open_lab  # noqa: F401
from tests.installs.environments import Installer, oldest_python
from tests.support.workers import Worker

OLD_TENSORFLOW = "tensorflow==2.15.*"


@pytest.fixture(scope="session")
def installer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installs")
    yield Installer(folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def pyproject(installer):
    return tomllib.loads(installer.pyproject.read_text())


@pytest.fixture(scope="session")
def dist(installer, pyproject):
    """Built with the oldest build tools that are declared."""
    return installer.build([each.replace(">=", "==") for each in pyproject["build-system"]["requires"]])


@pytest.fixture(scope="session")
def wheel(dist):
    return next(dist.glob("*.whl"))


@pytest.fixture(scope="session")
def sdist(dist):
    return next(dist.glob("*.tar.gz"))


@pytest.fixture(scope="session")
def oldest(installer, wheel):
    """From the wheel, with every dependency at its lower bound."""
    lowest = ("--resolution=lowest-direct", "-r", installer.pyproject, OLD_TENSORFLOW)
    environment = installer.create("oldest", oldest_python(), *lowest)
    installer.add(environment, wheel)
    return environment


@pytest.fixture(scope="session")
def beside_tensorflow(installer, sdist):
    """From the sdist, with the newest dependencies that TensorFlow 2.15 allows."""
    return installer.create("beside_tensorflow", oldest_python(), OLD_TENSORFLOW, sdist)


@pytest.fixture(scope="session")
def newest(installer):
    """From a git URL, with Notebook and no framework. By pip, which isolates a build in a way of its own."""
    environment = installer.create("newest", sys.executable, "-r", installer.pyproject, "notebook", "pip")
    installer.run(environment.python, "-m", "pip", "install", f"git+{installer.clone.as_uri()}")
    return environment


@pytest.fixture
def environment(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def worker(oldest):
    with Worker("tensorflow", oldest.python) as worker:
        yield worker
