import io
import zipfile
from pathlib import Path
from urllib.parse import quote

import psutil
import pytest

from tests.support.processes import free_port, wait_until
from tests.support.servers import jupyter_server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with jupyter_server(tmp_path_factory.mktemp("root"), "--Profiler.allowed_hosts=127.0.0.1") as running:
        yield running


def finished(server, capture):
    def state():
        current = server.api(f"captures/{capture['id']}").json()
        return current["status"] != "running" and current

    return wait_until(state)


def capture_profile(server, query, method="POST"):
    return server.request(f"jupyter-profiler/capture_profile?{query}", method)


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_capture_profile_traces_a_real_worker(server, tf_worker, method):
    query = (
        f"service_addr={tf_worker.address}&duration=300&delay=0&num_retry=3&is_tpu_name=false&worker_list="
    )
    reply = capture_profile(server, query, method)
    assert reply.status == 200
    capture = reply.json()["capture"]
    assert (capture["status"], capture["duration_ms"], capture["options"]["retries"]) == ("complete", 300, 3)
    assert Path(capture["path"]).parent == server.root / "logs/plugins/profile"
    libraries = " ".join(area.path for area in psutil.Process(server.process.pid).memory_maps())
    assert "tensorflow" not in libraries


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("", 500, "No hosts"),
        (f"service_addr=127.0.0.1:{free_port()}", 500, "refused"),
        ("service_addr=127.0.0.1:x", 400, "port"),
        ("service_addr=127.0.0.1:1&duration=soon", 400, "duration"),
        ("service_addr=127.0.0.1:1&duration=61000", 400, "limit"),
        ("service_addr=127.0.0.2:1", 403, "allowed_hosts"),
    ],
)
def test_capture_profile_errors(server, query, status, cause):
    reply = capture_profile(server, query)
    assert reply.status == status
    assert cause in reply.json()["error"]


def test_a_capture_from_start_to_deletion(server, mock_host):
    host = mock_host()
    reply = server.api("captures", "POST", {"hosts": f"w={host.address}", "duration": "50s", "label": "<b>"})
    assert (reply.status, reply.json()["status"]) == (202, "running")
    route = f"captures/{reply.json()['id']}"
    wait_until(lambda: server.api(route).json()["hosts"][0]["status"] == "recording")
    assert server.api("captures").json()[0]["phase"] == "recording"
    assert server.api(route, "DELETE").status == 400

    server.api(f"{route}/stop", "POST")
    capture = finished(server, reply.json())
    assert (capture["status"], capture["label"]) == ("complete", "<b>")
    assert capture in server.api("captures").json()
    download = server.api(f"{route}/download")
    assert download.headers["Content-Type"] == "application/zip"
    archive = zipfile.ZipFile(io.BytesIO(download.body))
    assert archive.read(f"plugins/profile/{capture['id']}/w.xplane.pb") == host.trace

    assert server.api(route, "DELETE").status == 204
    assert server.api(route).status == 404
    assert not Path(capture["path"]).exists()


def test_cancelled_and_failed_captures_stay_on_show(server, mock_host):
    started = server.api("captures", "POST", {"hosts": [mock_host().address], "duration": 50}).json()
    assert server.api(f"captures/{started['id']}/cancel", "POST").json()["status"] == "cancelled"
    failing = server.api("captures", "POST", {"hosts": [mock_host("busy").address]}).json()
    assert failing["id"] != started["id"]
    assert "already being profiled" in finished(server, failing)["error"]
    assert {started["id"], failing["id"]} <= {capture["id"] for capture in server.api("captures").json()}


@pytest.mark.parametrize(
    "body", [b"{", b"[]", {"hosts": 5}, {"hosts": []}, {"hosts": "127.0.0.1", "delay": []}]
)
def test_a_malformed_request_is_a_400(server, body):
    reply = server.api("captures", "POST", body)
    assert reply.status == 400
    assert reply.json()["error"]


def test_a_nested_run_of_another_tool(server):
    folder = server.root / "logs/exp 1/plugins/profile/2020_01_01_00_00_00"
    folder.mkdir(parents=True)
    (folder / "old.xplane.pb").write_bytes(b"x")
    assert server.api(f"captures/{quote('exp 1/2020_01_01_00_00_00', safe='')}").json()["path"] == str(folder)


def test_added_hosts_are_remembered_and_shutdown_saves_a_running_capture(tmp_path, mock_host):
    first, second = mock_host(), mock_host()
    environment = {"TF_CONFIG": f'{{"cluster": {{"worker": ["{first.address}"]}}}}'}
    with jupyter_server(tmp_path / "root", env=environment) as server:
        assert (
            server.api("hosts", "POST", {"hosts": f"extra={second.address}, {first.address}"}).status == 204
        )
        assert server.api("hosts", "POST", {"hosts": "a:b"}).status == 400
        server.api("captures", "POST", {"duration": "50s"})
        wait_until(lambda: first.active and second.active)
    with jupyter_server(tmp_path / "root", env={"TF_CONFIG": "{oops"}) as server:
        (capture,) = server.api("captures").json()
        assert [(h["name"], h["status"]) for h in capture["hosts"]] == [("worker-0", "ok"), ("extra", "ok")]
        broken, extra = server.api("hosts").json()
        assert (broken["name"], broken["status"]) == ("TF_CONFIG", "error")
        assert (extra["name"], extra["status"]) == ("extra", "ok")
        assert server.api(f"hosts/{quote(extra['entry'], safe='')}", "DELETE").status == 204
        assert len(server.api("hosts").json()) == 1
