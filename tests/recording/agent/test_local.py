"""Finding and capturing agents on this machine. The recording itself is a stand-in."""

import json
import os
import signal
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import jupyter_profiler as jp
from jupyter_profiler.api import RunningCapture
from jupyter_profiler.cluster import registry
from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.config import load_profiler
from jupyter_profiler.errors import ForbiddenError, InputError
from jupyter_profiler.workbench.roster import Roster
from tests.support.processes import cli_command, run_cli, wait_until

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def names(hosts=None):
    return [host.name for host in discover(load_profiler(hosts))]


def test_agents_appear_by_themselves_and_vanish_however_they_end(served, tmp_path):
    ranked, plain = served(env={"RANK": "1", "WORLD_SIZE": "2"}), served("none")
    first, second = json.loads(run_cli("hosts", "--json").stdout)
    assert (first["name"], first["address"], first["status"]) == ("rank-1", ranked.address, "ok")
    told = {"rank": 1, "world_size": 2, "pid": ranked.pid, "framework": "pytorch"}
    assert told.items() <= first["agent"].items()
    assert second["name"] == f"agent_program-{plain.pid}"
    assert registry.folder().stat().st_mode & 0o777 == 0o700

    capture = jp.capture(duration="20ms", logdir=tmp_path, memory=True)
    assert [(host.status, host.file) for host in capture.hosts] == [
        ("ok", "rank-1.pt.trace.json"),
        ("idle", None),
    ]
    assert "has not imported" in capture.hosts[1].message
    assert ranked.ask("history")[0][2] is True

    assert (plain.finish(), plain.log()) == (0, "")
    assert len(list(registry.folder().iterdir())) == 2
    ranked.process.kill()
    ranked.process.wait()
    assert names() == []
    assert list(registry.folder().iterdir()) == []


def test_agents_add_to_the_cluster_but_not_to_an_argument(served, monkeypatch):
    older, newer = served(name="my job"), served(name="my job")
    monkeypatch.setenv("JUPYTER_PROFILER_HOSTS", "far=127.0.0.1:1")
    assert names() == ["far", "my job", f"my job-{newer.pid}"]
    assert names("near=127.0.0.1:2") == ["near"]
    assert [host.pid for host in discover(load_profiler(["my job", newer.address]))] == [older.pid, newer.pid]
    with pytest.raises(InputError, match="No agent runs"):
        names("agent://1")
    roster = Roster(load_profiler())
    assert [(source.name, len(source.hosts)) for source in roster.sources()][1:] == [("agent", 2)]
    assert roster.select(["my job"])[0].pid == older.pid


def test_a_worker_that_also_serves_is_one_host(served, monkeypatch):
    worker = served(name="served")
    port = worker.ask("s.getsockname()[1]", after="import socket; s = socket.create_server(('127.0.0.1', 0))")
    spec = {
        "cluster": {"worker": [f"localhost:{port}", "localhost:1"]},
        "task": {"type": "worker", "index": 0},
    }
    monkeypatch.setenv("TF_CONFIG", json.dumps(spec))
    heir = served()
    expected = [("worker-0", worker.pid), ("worker-1", 0), (f"worker-0-{heir.pid}", heir.pid)]
    for hosts in (discover(load_profiler()), Roster(load_profiler()).hosts()):
        assert [(host.name, host.pid) for host in hosts] == expected


def test_allowed_hosts_admits_agents_only_by_its_own_rule(served, private_home, tmp_path):
    served(name="localhost")
    config = private_home / "jupyter_config_dir" / "jupyter_profiler_config.json"
    config.parent.mkdir(exist_ok=True)
    config.write_text(json.dumps({"Profiler": {"allowed_hosts": ["localhost", "127.0.0.0/8"]}}))
    assert names() == []
    with pytest.raises(ForbiddenError, match="local-agents"):
        jp.capture("localhost", "10ms", tmp_path)
    config.write_text(json.dumps({"Profiler": {"allowed_hosts": ["local-agents"]}}))
    assert jp.capture(None, "10ms", tmp_path).status == "complete"


def test_serving_again_from_another_thread_with_details(served):
    job = served()
    assert job.ask("jp.serve() is agent")
    job.ask(after="agent.stop()")
    assert names() == []
    job.ask(
        after="from threading import Thread\n"
        "t = Thread(target=lambda: jp.serve(name='book').annotate(kernel='k1')); t.start(); t.join()\n"
        "os.environ['TF_CONFIG'] = '{}'"
    )
    (agent,) = registry.local_agents()
    assert (agent.name, agent.pid, agent.details) == ("book", job.pid, {"kernel": "k1"})
    assert agent.environment == {"TF_CONFIG": "{}"}


def test_a_folder_open_to_others_is_neither_used_nor_trusted(served):
    served()
    registry.folder().chmod(0o777)
    assert names() == []
    job = served()
    assert job.address == "None"
    assert "only you can open" in job.log()


def test_a_frozen_agent_is_listed_and_times_out(served, tmp_path):
    os.kill(served(name="frozen").pid, signal.SIGSTOP)
    profiler = load_profiler(logdir=tmp_path)
    profiler.connect_timeout = 0.1
    (host,) = RunningCapture(profiler, {}).result().hosts
    assert (host.name, host.status) == ("frozen", "timeout")


def test_a_second_caller_is_refused_and_a_killed_caller_frees_the_agent(served, tmp_path):
    job = served()
    job.ask(after="import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL)")
    with subprocess.Popen(cli_command("capture", "--duration", "50s", "--logdir", tmp_path / "a")) as caller:
        wait_until(lambda: job.ask("history"))
        assert jp.capture(None, "10ms", tmp_path).hosts[0].status == "busy"
        caller.kill()
    wait_until(lambda: job.ask("history[-1]") == ["discard"], 10)
    assert jp.capture(None, "10ms", tmp_path).status == "complete"
    assert job.log() == ""


def test_stopping_early_keeps_the_trace_and_a_death_is_lost(served, tmp_path):
    kept, dying = served(name="a"), served(name="b")
    running = RunningCapture(load_profiler(logdir=tmp_path), {"duration": 50})
    wait_until(lambda: kept.ask("history") and dying.ask("history"))
    dying.process.kill()
    dying.process.wait()
    assert [host.status for host in running.stop_and_wait().hosts] == ["ok", "lost"]


def test_a_big_trace_arrives_whole(served, tmp_path):
    job = served(name="big")
    digest = job.ask("zlib.crc32(TRACE)", after="import zlib; TRACE += os.urandom(999_983) * 300")
    file = jp.capture(None, "10ms", tmp_path).path / "big.pt.trace.json"
    assert zlib.crc32(file.read_bytes()) == digest
    file.unlink()


def test_an_agent_cannot_choose_the_file(served, tmp_path):
    served().ask(after="SUFFIX = '/../../elsewhere'")
    assert "not a trace" in jp.capture(None, "10ms", tmp_path).hosts[0].message


def test_captures_at_once_of_different_agents(served, tmp_path):
    jobs = [served(), served()]
    with ThreadPoolExecutor() as pool:
        captures = pool.map(lambda job: jp.capture(job.address, "50ms", tmp_path), jobs)
        assert [capture.status for capture in captures] == ["complete", "complete"]
