import importlib.util
import json
import logging
import socket
import sys
from pathlib import Path
from unittest.mock import Mock
from wsgiref.util import setup_testing_defaults
from wsgiref.validate import validator

import psutil
import pytest
import requests

from jupyter_profiler.vertex import TFProfiler, init, initializer, tf_profiler

REQUIRED = ["tf_profiler_port", "tensorboard_log_dir", "tensorboard_api_uri", "tensorboard_resource_name"]
REQUIRED += ["cloud_ml_job_id", "cluster_spec"]


@pytest.fixture(autouse=True)
def tensorflow(monkeypatch):
    """A stand-in, so that no stock server opens in the test process. test_real_job.py uses the real one."""
    module = Mock(__version__="2.22.0", __spec__=Mock())
    monkeypatch.setitem(sys.modules, "tensorflow", module)
    yield module
    while initializer._servers:
        server = initializer._servers.popitem()[1]
        server.shutdown()
        server.server_close()


def capture(query="duration=20"):
    response = TFProfiler().capture_profile_wrapper({"QUERY_STRING": query}, None)
    return response.status_code, json.loads(b"".join(response))


def test_variables_come_from_the_environment_until_assigned(vertex, monkeypatch):
    assert tf_profiler.environment_variables is vertex
    assert (vertex.cloud_ml_job_id, vertex.cluster_spec["task"]["type"]) == ("42", "chief")
    vertex.cloud_ml_job_id = "mine"
    assert vertex.cloud_ml_job_id == "mine"
    for malformed in ("{oops", "[]"):
        monkeypatch.setenv("CLUSTER_SPEC", malformed)
        assert importlib.reload(vertex).cluster_spec is None


@pytest.mark.parametrize("setting", [*REQUIRED, "http_handler_port"])
def test_each_variable_but_the_http_port_is_required(vertex, setting):
    setattr(vertex, setting, None)
    assert TFProfiler.can_initialize() is (setting == "http_handler_port")


@pytest.mark.parametrize("version", ["2.4.0-rc2", "3.0.0", "2.10.1", "2.3.4", "1.15.0", "nightly", "2"])
def test_tensorflow_versions(vertex, tensorflow, version):
    tensorflow.__version__ = version
    assert TFProfiler.can_initialize() is (version in ("2.4.0-rc2", "3.0.0", "2.10.1"))


@pytest.mark.parametrize("absent", ["tensorflow", "tensorboard_plugin_profile"])
def test_every_reason_is_logged(vertex, monkeypatch, caplog, absent):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == absent else Mock())
    assert not TFProfiler.can_initialize()
    vertex.cloud_ml_job_id, vertex.cluster_spec, vertex.tf_profiler_port = None, None, "x"
    caplog.clear()
    TFProfiler.can_initialize()
    causes = ["CLOUD_ML_JOB_ID", "CLUSTER_SPEC", "AIP_TF_PROFILER_PORT", absent]
    assert [cause in message for cause, message in zip(causes, caplog.messages, strict=True)] == [True] * 4


def test_setup_starts_the_server_on_the_profiler_port(vertex, tensorflow):
    vertex.tf_profiler_port = "6123"
    TFProfiler.setup()
    tensorflow.profiler.experimental.server.start.assert_called_once_with(6123)


@pytest.mark.parametrize(
    ("role", "index", "is_chief"),
    [("chief", 0, True), ("workerpool0", 0, True), ("workerpool0", 1, False), ("workerpool1", 0, False)],
)
def test_only_the_chief_takes_calls(vertex, role, index, is_chief):
    vertex.cluster_spec = {"task": {"type": role, "index": index}}
    assert TFProfiler.post_setup_check() is is_chief
    vertex.cluster_spec = {}
    assert TFProfiler.post_setup_check() is False


def test_making_the_plugin_needs_no_network(vertex, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    assert list(TFProfiler().get_routes()) == ["/capture_profile"]


def test_the_specs_hosts_replace_the_callers(vertex, mock_host):
    host, other = mock_host(), mock_host()
    vertex.tf_profiler_port = str(host.port)
    status, body = capture(f"?duration=30&service_addr={other.address}&python_tracer_level=1&what=ever")
    assert (status, other.requests, body["capture"]["hosts"][0]["name"]) == (200, [], "chief-0")
    assert (host.requests[0].opts.duration_ms, host.requests[0].opts.python_tracer_level) == (30, 1)
    assert (body["upload"]["status"], "not uploaded" in body["result"]) == ("failed", True)
    assert Path(body["capture"]["path"], "chief-0.xplane.pb").exists()
    assert capture("duration=soon")[0] == 400


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (None, "no cluster spec"),
        ({"cluster": {}}, "no hosts"),
        ({"cluster": {"chief": [5]}}, "not an address"),
        ({"cluster": {"chief": ["127.0.0.1:1"]}}, "No host gave a trace"),
    ],
)
def test_failures_are_a_500_with_an_error(vertex, spec, cause):
    vertex.cluster_spec = spec
    status, body = capture()
    assert (status, cause in body["error"]) == (500, True)


def test_the_wrapper_is_valid_wsgi(vertex):
    setup_testing_defaults(environ := {"QUERY_STRING": ""})
    result = validator(TFProfiler().capture_profile_wrapper)(environ, start_response := Mock())
    assert b"error" in b"".join(result)
    result.close()
    assert start_response.call_args.args[0].startswith("500")


def test_init_serves_once_on_the_chosen_address(vertex, tensorflow, mock_host):
    vertex.tf_profiler_port = mock_host().port
    for _ in range(2):
        init(bind_address="127.0.0.1")
    assert tensorflow.profiler.experimental.server.start.call_count == 1
    port = int(vertex.http_handler_port)
    listening = [c.laddr for c in psutil.Process().net_connections() if c.laddr.port == port]
    assert listening == [("127.0.0.1", port)]
    assert requests.get(f"http://127.0.0.1:{port}/profile/capture_profile?duration=10").status_code == 200
    assert requests.get(f"http://127.0.0.1:{port}/capture_profile").status_code == 404


def test_inits_refusals(vertex, tensorflow, caplog):
    with pytest.raises(ValueError, match="pytorch"):
        init("pytorch")
    with socket.create_server(("127.0.0.1", int(vertex.http_handler_port))):
        init(bind_address="127.0.0.1")
    assert caplog.record_tuples[-1][1] == logging.ERROR
    vertex.http_handler_port = None
    with pytest.raises(ValueError, match="AIP_HTTP_HANDLER_PORT"):
        init()
    vertex.cluster_spec = {"task": {"type": "workerpool1", "index": 0}}
    init()
    assert initializer._servers == {}


@pytest.fixture
def anonymous_cloud(cloud, vertex, mock_host, monkeypatch):
    monkeypatch.delitem(sys.modules, "tensorflow")
    from google.auth.credentials import AnonymousCredentials
    from google.cloud import aiplatform

    monkeypatch.setattr(aiplatform.initializer.global_config, "_credentials", AnonymousCredentials())
    vertex.tf_profiler_port = mock_host(trace=b"the trace").port
    return cloud


def test_each_run_is_uploaded_once(anonymous_cloud):
    bodies = [capture()[1] for _ in range(2)]
    assert [body["upload"]["status"] for body in bodies] == ["ok", "ok"], bodies[0]["upload"]
    run = f"{anonymous_cloud.BOARD}/experiments/42/runs/profile"
    series = anonymous_cloud.created[f"{run}/timeSeries/3"]
    assert (series["displayName"], series["pluginName"]) == (bodies[1]["capture"]["id"], "profile")
    assert anonymous_cloud.blobs == {
        f"folder/tensorboard-7/42/profile/{series_id}/chief-0.xplane.pb": b"the trace" for series_id in (2, 3)
    }
    target, request = anonymous_cloud.written[1]
    (data,) = request["timeSeriesData"]
    assert (target, data["tensorboardTimeSeriesId"]) == (run, "3")
    assert data["values"][0]["blobs"]["values"] == [{"id": "chief-0.xplane.pb"}]


def test_a_refused_upload_or_a_missing_sdk_loses_nothing(anonymous_cloud, monkeypatch):
    anonymous_cloud.denied = True
    replies = [capture()]
    monkeypatch.setitem(sys.modules, "google.cloud", None)
    replies.append(capture())
    for (status, body), cause in zip(replies, ("Permission denied", "jupyter_profiler[vertex]"), strict=True):
        assert (status, cause in body["upload"]["message"]) == (200, True)
        assert Path(body["capture"]["path"], "chief-0.xplane.pb").read_bytes() == b"the trace"
