import json
import signal
import subprocess

import pytest

import jupyter_profiler as jp
from jupyter_profiler.store.logdir import LogDir
from tests.support.processes import cli_command, run_cli, wait_until
from tests.support.scripted_host import ScriptedHost
from tests.support.servers import jupyter_server


def watch(tmp_path, script, *arguments):
    with ScriptedHost(tmp_path, script) as host:
        timing = ("--every", "50ms", "--duration", "10ms", "--count", len(script))
        return run_cli("watch", "--hosts", host.address, *timing, *arguments, cwd=tmp_path)


def runs(tmp_path):
    return {run.manifest.id: run.manifest for run in LogDir(str(tmp_path / "logs")).runs()}


def test_a_slow_window_is_pinned_and_only_the_watchs_unpinned_runs_go(tmp_path, mock_host):
    earlier = jp.capture(mock_host().address, "10ms", tmp_path / "logs").id
    done = watch(tmp_path, [20, 21, "busy", 50, 20, "error", 20, 20], "--keep", 2, "--json")
    beats = json.loads(done.stdout)
    statuses = ["baseline", "normal", "skipped", "slow", "normal", "skipped", "normal", "normal"]
    assert (done.returncode, [beat["status"] for beat in beats]) == (0, statuses)
    slow = beats[3]
    assert (slow["step_change"], slow["baseline"]) == (1.5, beats[0]["id"])
    assert "in Python between calls" in slow["message"]
    assert "SLOW, pinned" in done.stderr
    assert runs(tmp_path).keys() == {earlier, *(beats[at]["id"] for at in (0, 3, 6, 7))}
    assert runs(tmp_path)[slow["id"]].metadata["pinned"] == slow["message"]


def test_a_slow_start_gives_way_and_a_window_with_no_step_is_slow(tmp_path):
    beats = json.loads(watch(tmp_path, [40, 20, 20, 40, 2000], "--json").stdout)
    assert [beat["status"] for beat in beats] == ["baseline", "normal", "baseline", "slow", "slow"]


def test_an_uneventful_watch_leaves_just_what_it_keeps(tmp_path):
    assert watch(tmp_path, [20] * 4, "--keep", 1).stdout.count("20.0 ms") == 4
    assert len(runs(tmp_path)) == 1


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [([], 1, "No capture"), (["--every", "1ms"], 2, "shorter"), (["--keep", "0"], 2, "keep")],
)
def test_failures(tmp_path, arguments, code, cause):
    done = watch(tmp_path, ["idle"], *arguments)
    assert (done.returncode, cause in done.stderr) == (code, True)


def test_an_interrupt_ends_a_watch_of_a_real_worker(tmp_path, tf_worker):
    command = cli_command("watch", "--hosts", tf_worker.address, "--every", "1h", "--duration", "500ms")
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as cli:
        assert "baseline" in cli.stdout.readline()
        cli.send_signal(signal.SIGINT)
    assert (cli.returncode, len(runs(tmp_path))) == (0, 1)


def test_the_servers_watch(tmp_path):
    with ScriptedHost(tmp_path, [20, 50, 20]) as host, jupyter_server(tmp_path / "root") as server:
        assert server.api("watch", "POST", {}).status == 500
        request = {"hosts": host.address, "every": "200ms", "duration": "10ms"}
        assert server.api("watch", "POST", request).json()["running"]
        assert server.api("watch", "POST", request).status == 400
        wait_until(lambda: len(server.api("watch").json()["beats"]) >= 3)
        state = server.api("watch", "DELETE").json()
        assert (state["running"], [beat["pinned"] for beat in state["beats"][:3]]) == (
            False,
            [True, True, False],
        )
