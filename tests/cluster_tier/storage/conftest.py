import sys
import uuid

import fsspec
import pytest

from jupyter_profiler.store.storage import open_filesystem
from tests.support.daemons import daemon, is_listening
from tests.support.processes import free_port
from tests.support.s3 import s3_server, s3_settings

GCS_STAND_IN = """
import sys, threading
from gcp_storage_emulator.server import create_server
create_server("127.0.0.1", int(sys.argv[1]), in_memory=True, default_bucket="traces").start()
threading.Event().wait()
"""


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as endpoint:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in s3_settings(endpoint).items():
                patch.setenv(name, value)
            open_filesystem("s3://traces")[0].mkdir("traces")
        yield endpoint


@pytest.fixture(scope="session")
def gcs_endpoint(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("gcs"), free_port()
    command = [sys.executable, "-c", GCS_STAND_IN, port]
    with daemon(command, folder / "log", lambda: is_listening(port), cwd=folder):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def s3(s3_endpoint, monkeypatch):
    """An empty log dir. Its name would be a pattern to fsspec's bulk calls."""
    for name, value in s3_settings(s3_endpoint).items():
        monkeypatch.setenv(name, value)
    return f"s3://traces/{uuid.uuid4().hex}/exp [1]"


@pytest.fixture
def gs(gcs_endpoint, monkeypatch):
    """An empty log dir, reached anonymously, and without the gRPC API that the stand-in lacks."""
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", gcs_endpoint)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")
    monkeypatch.setenv("FSSPEC_GS_TOKEN", "anon")
    monkeypatch.setitem(fsspec.config.conf, "gs", {"token": "anon"})
    return f"gs://traces/{uuid.uuid4().hex}/logs"


@pytest.fixture(params=["s3", "gs"])
def bucket(request):
    return request.getfixturevalue(request.param)
