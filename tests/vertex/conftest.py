import importlib

import pytest

from jupyter_profiler.vertex import environment_variables
from tests.support.processes import free_port
from tests.vertex.stand_in import VertexStandIn


@pytest.fixture
def vertex(monkeypatch, tmp_path):
    """The variables that Vertex AI gives a chief. The resource name is unusable, so nothing is uploaded."""
    for name, value in {
        "AIP_TF_PROFILER_PORT": free_port(),
        "AIP_HTTP_HANDLER_PORT": free_port(),
        "AIP_TENSORBOARD_LOG_DIR": tmp_path / "logs",
        "AIP_TENSORBOARD_API_URI": "http://127.0.0.1:1",
        "AIP_TENSORBOARD_RESOURCE_NAME": "none",
        "CLOUD_ML_JOB_ID": "42",
        "CLUSTER_SPEC": '{"cluster": {"chief": ["127.0.0.1:2222"]}, "task": {"type": "chief", "index": 0}}',
    }.items():
        monkeypatch.setenv(name, str(value))
    yield environment_variables
    importlib.reload(environment_variables)


@pytest.fixture
def cloud(vertex, monkeypatch):
    with VertexStandIn() as stand_in:
        monkeypatch.setenv("AIP_TENSORBOARD_API_URI", stand_in.url)
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", stand_in.url)
        monkeypatch.setenv("AIP_TENSORBOARD_RESOURCE_NAME", stand_in.BOARD)
        yield stand_in
