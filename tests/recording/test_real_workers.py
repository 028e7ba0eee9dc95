"""The protocol as TensorFlow and JAX really speak it."""

import asyncio
import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import jupyter_profiler as jp
from jupyter_profiler.api import RunningCapture
from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.config import load_profiler
from jupyter_profiler.recording import loop
from jupyter_profiler.recording.health import probe_hosts
from jupyter_profiler.schema import build_messages
from jupyter_profiler.store.staging import StagedRun
from tests.support.processes import wait_until
from tests.support.workers import Worker

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
XSpace = build_messages(
    {
        "Stat": {"uint64_value": (3, "uint64")},
        "Plane": {"name": (2, "string"), "stats": (6, "repeated Stat")},
        "Space": {"planes": (1, "repeated Plane")},
    }
)["Space"]


def recorded_window(file):
    planes = XSpace.FromString(file.read_bytes()).planes
    (stats,) = (plane.stats for plane in planes if plane.name == "Task Environment")
    start, stop = sorted(stat.uint64_value / 1e9 for stat in stats)[-2:]
    return start, stop


def recording(address, logdir, duration=30, **settings):
    profiler = load_profiler(address, logdir)
    for name, value in settings.items():
        setattr(profiler, name, value)
    running = RunningCapture(profiler, {"duration": duration})
    wait_until(lambda: running._started.result().to_json()["progress"] * duration > 0.4)
    return running


@pytest.fixture(scope="module")
def old_worker(old_tensorflow_python):
    with Worker("tensorflow", old_tensorflow_python) as worker:
        yield worker


def test_new_and_old_tensorflow_and_jax_are_traced_together(tf_worker, jax_worker, old_worker, tmp_path):
    hosts = f"new={tf_worker.address} jax={jax_worker.address} old={old_worker.address}"
    capture = jp.capture(hosts, "500ms", tmp_path, label="all three")
    assert capture.status == "complete"
    files = {file.name: file for file in capture.path.iterdir()}
    assert files.keys() == {"new.xplane.pb", "jax.xplane.pb", "old.xplane.pb", "capture.json"}
    assert b"train_step" in files["new.xplane.pb"].read_bytes()
    assert b"train_step" in files["old.xplane.pb"].read_bytes()
    assert b"PjitFunction" in files["jax.xplane.pb"].read_bytes()
    manifest = json.loads(files["capture.json"].read_text())
    assert (manifest["format"], manifest["id"], manifest["label"]) == (1, capture.path.name, "all three")
    assert all(host["bytes"] == files[host["file"]].stat().st_size for host in manifest["hosts"])
    assert list((tmp_path / ".staging").iterdir()) == []


def test_a_worker_waits_for_the_shared_start(tf_worker, tmp_path):
    asked = time.time()
    capture = jp.capture(f"w={tf_worker.address}", "200ms", tmp_path, delay="700ms")
    start, stop = recorded_window(capture.path / "w.xplane.pb")
    assert start >= asked + 0.69
    assert stop - start >= 0.19


def test_the_python_tracer_level_reaches_the_worker(tf_worker, tmp_path):
    def python_calls_seen(level):
        capture = jp.capture(f"w={tf_worker.address}", "300ms", tmp_path, python_tracer_level=level)
        return b"polymorphic_function.py" in (capture.path / "w.xplane.pb").read_bytes()

    assert (python_calls_seen(0), python_calls_seen(1)) == (False, True)


@pytest.mark.parametrize("folder", ["elsewhere", "a-file/below"])
def test_an_old_worker_without_our_disk_is_not_delivered(old_worker, tmp_path, monkeypatch, folder):
    (tmp_path / "a-file").touch()
    monkeypatch.setattr(StagedRun, "incoming", str(tmp_path / folder))
    monkeypatch.setattr(StagedRun, "take_delivery", lambda *_: None)
    (host,) = jp.capture(old_worker.address, "200ms", tmp_path / "logs").hosts
    assert host.status == "not_delivered", host.message
    assert "2.21" in host.message


def test_stopping_early_keeps_the_trace(tf_worker, tmp_path):
    capture = recording(f"w={tf_worker.address}", tmp_path).stop_and_wait()
    start, stop = recorded_window(capture.path / "w.xplane.pb")
    assert stop - start < 25
    assert capture.to_json()["duration_ms"] < 25_000


def test_a_profiled_worker_is_busy_and_cancelling_frees_it(tf_worker, tmp_path):
    first = recording(tf_worker.address, tmp_path)
    assert jp.capture(tf_worker.address, "100ms", tmp_path).hosts[0].status == "busy"
    first.cancel()
    assert (first.result().status, first.result().path) == ("cancelled", None)
    assert jp.capture(tf_worker.address, "200ms", tmp_path, retries=5).status == "complete"
    assert len(list((tmp_path / "plugins/profile").iterdir())) == 1


def test_probing_does_not_disturb_a_capture(tf_worker, tmp_path):
    profiler = load_profiler(tf_worker.address)
    with ThreadPoolExecutor() as pool:
        capturing = pool.submit(jp.capture, f"w={tf_worker.address}", "1s", tmp_path)
        while not capturing.done():
            assert loop.submit(probe_hosts(discover(profiler), profiler)).result()[0]["status"] == "ok"
            time.sleep(0.05)
    start, stop = recorded_window(capturing.result().path / "w.xplane.pb")
    assert stop - start >= 0.99


def test_capturing_inside_a_running_event_loop(jax_worker, tmp_path):
    async def both_ways():
        blocking = jp.capture(jax_worker.address, "200ms", tmp_path)
        return blocking, await jp.capture_async(jax_worker.address, "200ms", tmp_path, label="async")

    assert [capture.status for capture in asyncio.run(both_ways())] == ["complete", "complete"]


def test_an_idle_then_frozen_then_killed_worker(tmp_path):
    with Worker("jax") as worker:
        worker.tell("rest")
        assert jp.capture(worker.address, "200ms", tmp_path).hosts[0].status == "idle"
        worker.tell("train")

        during = recording(worker.address, tmp_path, duration=1.5, collect_timeout=0.1)
        worker.process.send_signal(signal.SIGSTOP)
        assert during.result().hosts[0].status == "timeout"
        assert jp.capture(worker.address, "200ms", tmp_path).hosts[0].status == "timeout"
        worker.process.send_signal(signal.SIGCONT)
        assert jp.capture(worker.address, "200ms", tmp_path, retries=5).status == "complete"

        killed = recording(worker.address, tmp_path)
        worker.process.kill()
        assert killed.result().hosts[0].status == "lost"
