"""Killing the capturing process at each stage: training goes on, and nothing is lost or passed off as whole."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import jupyter_profiler as jp
from jupyter_profiler.store import staging
from jupyter_profiler.store.logdir import LogDir
from tests.support.processes import run_cli, wait_until
from tests.support.servers import jupyter_server

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# The command line, killed outright just before or after a chosen call.
DYING_CLI = """
import os, pkgutil, signal, sys
from jupyter_profiler.cli import main

moment, target = sys.argv.pop(1).split()
owner, _, name = target.rpartition(".")
owner = pkgutil.resolve_name(f"jupyter_profiler.{owner}")
original = getattr(owner, name)

def die(*arguments):
    if moment == "after":
        original(*arguments)
    os.kill(os.getpid(), signal.SIGKILL)

setattr(owner, name, die)
main()
"""
STAGES = {
    "before store.staging.StagedRun._write_plan": None,
    "before recording.coordinator.Coordinator._record_window": None,
    "before store.staging.StagedRun.save": None,
    "after store.staging.StagedRun.save": "partial",
    "before store.publishing._Renamer.publish": "partial",
    "after store.publishing._Renamer.publish": "partial",
}


def leftovers(logdir):
    return list(logdir.glob(".staging/*"))


@pytest.mark.parametrize(("stage", "status"), STAGES.items())
def test_the_command_line_is_killed(stage, status, jax_worker, mock_host, tmp_path, monkeypatch):
    hosts = f"real={jax_worker.address} idle={mock_host('idle').address}"
    arguments = [stage, "capture", "--hosts", hosts, "--duration", "200ms", "--logdir", tmp_path]
    assert subprocess.run([sys.executable, "-c", DYING_CLI, *arguments], check=False).returncode == -9
    monkeypatch.setattr(staging, "_UNPLANNED_GRACE_S", 0)
    again = jp.capture(jax_worker.address, "200ms", tmp_path, retries=5)
    earlier = [run for run in LogDir(str(tmp_path)).runs() if run.manifest.id != again.id]
    assert (again.status, leftovers(tmp_path)) == ("complete", [])
    assert [run.manifest.status for run in earlier] == [status] * bool(status)
    assert all(jp.load(run.path).ops() for run in earlier)


def test_the_server_is_killed_while_recording_and_while_collecting(jax_worker, mock_host, tmp_path):
    hung, logdir = mock_host("hang"), tmp_path / "root/logs"
    with jupyter_server(tmp_path / "root") as server:
        server.api(
            "captures", "POST", {"hosts": f"real={jax_worker.address} hung={hung.address}", "duration": 0.2}
        )
        wait_until(lambda: list(logdir.glob(".staging/*/run/real.xplane.pb")))
        recording = server.api("captures", "POST", {"hosts": jax_worker.address, "duration": 50}).json()
        wait_until(lambda: server.api(f"captures/{recording['id']}").json().get("progress"))
        server.process.kill()
        server.process.wait()
    (run,) = json.loads(run_cli("list", logdir, "--json").stdout)
    assert (run["status"], [host["status"] for host in run["hosts"]]) == ("partial", ["ok", "lost"])
    assert jp.capture(jax_worker.address, "200ms", logdir, retries=10).status == "complete"
    assert leftovers(logdir) == []


def test_ten_captures_at_once(jax_worker, mock_host, tmp_path):
    hosts = f"real={jax_worker.address} shared={mock_host().address}"
    with ThreadPoolExecutor(10) as pool:
        captures = list(pool.map(lambda _: jp.capture(hosts, "1s", tmp_path), range(10)))
    assert len({capture.path for capture in captures}) == 10
    outcomes = {(capture.status, capture.hosts[0].status) for capture in captures}
    assert outcomes == {("complete", "ok"), ("partial", "busy")}
    assert (jp.capture(jax_worker.address, "200ms", tmp_path).status, leftovers(tmp_path)) == ("complete", [])


def test_a_run_is_deleted_while_it_is_open(jax_worker, tmp_path):
    with jupyter_server(tmp_path / "root") as server:
        capture = jp.capture(jax_worker.address, "300ms", server.root / "logs")
        profile = capture.load()
        assert server.api(f"captures/{capture.id}/timeline").status == 200
        assert server.api(f"captures/{capture.id}", "DELETE").status == 204
        for part in ("timeline", "view", "download"):
            reply = server.api(f"captures/{capture.id}/{part}")
            assert (reply.status, "deleted" in reply.json()["error"]) == (404, True)
        with pytest.raises(jp.ProfilerError, match="still there"):
            profile.memory()
        assert server.api("captures").json() == []


def test_the_log_dir_is_removed_during_a_capture(mock_host, tmp_path):
    host = mock_host()
    with ThreadPoolExecutor() as pool:
        capturing = pool.submit(jp.capture, host.address, "1s", tmp_path / "logs")
        wait_until(lambda: host.active)
        subprocess.run(["rm", "-r", tmp_path / "logs"], check=True)
    assert (capturing.result().path / capturing.result().hosts[0].file).read_bytes() == host.trace
