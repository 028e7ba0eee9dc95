import asyncio
import http.server
import json
import re
import threading
from pathlib import Path

import pytest

import jupyter_profiler as jp
from jupyter_profiler.errors import InputError
from tests.support.mock_host import EMPTY_XSPACE
from tests.support.processes import free_port, wait_until


@pytest.fixture
def web_server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_each_fault_has_its_status_and_good_hosts_are_kept(mock_host, web_server, tmp_path):
    hosts = {
        "ok": mock_host().address,
        "unreachable": f"127.0.0.1:{free_port()}",
        "not_a_profiler.http": web_server,
        "not_a_profiler.grpc": mock_host(service="other.Service").address,
        "busy": mock_host("busy").address,
        "idle": mock_host("idle").address,
        "not_delivered": mock_host("keeps_file").address,
        "error": mock_host("error").address,
    }
    with pytest.warns(RuntimeWarning, match="Partial capture: traced 1 of 8"):
        capture = jp.capture([f"{name}={address}" for name, address in hosts.items()], "100ms", tmp_path)
    assert [host.status for host in capture.hosts] == [name.partition(".")[0] for name in hosts]
    assert all(host.message for host in capture.hosts[1:])
    assert sorted(file.name for file in capture.path.iterdir()) == ["capture.json", "ok.xplane.pb"]
    assert json.loads((capture.path / "capture.json").read_text())["status"] == "partial"


def test_a_capture_with_no_trace_publishes_nothing(mock_host, tmp_path):
    with pytest.warns(RuntimeWarning, match="No host gave a trace"):
        capture = jp.capture(mock_host("idle").address, "50ms", tmp_path)
    assert (capture.status, capture.path) == ("failed", None)
    assert [*tmp_path.glob("plugins/profile/*"), *tmp_path.glob(".staging/*")] == []


def test_all_hosts_are_given_one_start_and_the_options(mock_host, tmp_path):
    hosts = [mock_host() for _ in range(3)]
    jp.capture([host.address for host in hosts], "50ms", tmp_path, host_tracer_level=3, device_tracer_level=0)
    options = [host.requests[0].opts for host in hosts]
    assert options[0] == options[1] == options[2]
    assert (options[0].duration_ms, options[0].host_tracer_level, options[0].device_tracer_level) == (
        50,
        3,
        0,
    )
    assert {session for host in hosts for session in host.terminated} == {"jupyter-profiler-probe"}


def test_retries_outlast_idle_and_busy(mock_host, tmp_path):
    host = mock_host(["idle", "busy", "ok"])
    assert jp.capture(host.address, "20ms", tmp_path, retries=2).status == "complete"
    assert len({request.session_id for request in host.requests}) == 3


def test_retries_wait_for_a_host_that_is_starting(mock_host, tmp_path):
    port = free_port()
    threading.Timer(0.3, lambda: mock_host(port=port)).start()
    assert jp.capture(f"127.0.0.1:{port}", "20ms", tmp_path, retries=20).status == "complete"


def test_cancelling_the_coroutine_frees_the_worker(mock_host, tmp_path):
    host = mock_host()

    async def cancel_midway():
        task = asyncio.ensure_future(jp.capture_async(host.address, "50s", tmp_path))
        await asyncio.to_thread(wait_until, lambda: host.active)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancel_midway())
    wait_until(lambda: not host.active and not list(tmp_path.glob(".staging/*")), timeout=20)
    assert list(tmp_path.glob("plugins/profile/*")) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"duration": "61s"}, "limit of 60 s.*max_duration"),
        ({"duration": 0}, "under 1 ms"),
        ({"host_tracer_level": 9}, "host tracer level"),
        ({"logdir": "a-file/logs"}, "cannot be written"),
        ({"logdir": "a-broken-link"}, "cannot be written"),
    ],
)
def test_bad_input_is_refused_before_any_host_is_dialled(mock_host, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("a-file").touch()
    Path("a-broken-link").symlink_to("nowhere")
    host = mock_host()
    with pytest.raises(InputError, match=cause):
        jp.capture(host.address, **arguments)
    assert host.terminated == host.requests == []


def test_traces_are_kept_locally_when_publishing_fails(mock_host, tmp_path):
    host = mock_host("hang")

    def spoil_the_log_dir():
        wait_until(lambda: host.active)
        (tmp_path / "plugins/profile").rmdir()
        (tmp_path / "plugins/profile").touch()
        host.close()

    threading.Thread(target=spoil_the_log_dir).start()
    with pytest.raises(jp.ProfilerError, match="could not be saved") as failure:
        jp.capture([f"w={mock_host().address}", host.address], "100ms", tmp_path)
    kept = Path(re.search(r"kept in (\S+);", str(failure.value))[1])
    assert (kept / "w.xplane.pb").read_bytes() == EMPTY_XSPACE
    assert kept.stat().st_mode & 0o077 == 0


def test_host_names_stay_in_the_run_folder(mock_host, tmp_path):
    names = ["../../up", "/etc/x", ".hidden", "ALL_HOSTS", "a/b", "a\\b", "é" * 200]
    capture = jp.capture([f"{name}={mock_host().address}" for name in names], "20ms", tmp_path)
    assert [host.name for host in capture.hosts] == names
    traces = list(tmp_path.rglob("*.xplane.pb"))
    assert [trace.parent for trace in traces] == [capture.path] * len(names)
    assert not any(trace.name.startswith((".", "ALL_HOSTS.")) for trace in traces)
