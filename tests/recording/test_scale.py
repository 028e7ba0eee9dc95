import asyncio
import contextlib
import json
import resource
import socket
import subprocess
import threading
import time

import psutil
import pytest

import jupyter_profiler as jp
from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.config import load_profiler
from jupyter_profiler.recording import loop
from jupyter_profiler.recording.coordinator import Coordinator
from jupyter_profiler.recording.dialling import Dialler
from jupyter_profiler.recording.faults import HostFault, silent
from jupyter_profiler.recording.options import CaptureOptions
from tests.support.farm import STRAGGLER, Farm, write_job_traces
from tests.support.processes import cli_command, wait_until

HOSTS = 150


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    write_job_traces(folder, ops_a_step=4)
    with Farm(HOSTS, folder) as farm:
        yield farm


def start(hosts, logdir, **settings):
    profiler = load_profiler(hosts=hosts, logdir=logdir)
    for name, value in settings.items():
        setattr(profiler, name, value)
    return loop.submit(Coordinator.start(discover(profiler), CaptureOptions(0.05), profiler)).result()


def test_many_hosts_start_together_and_news_of_them_comes_in_batches(farm, tmp_path):
    farm.margins()
    coordinator, changes = start(farm.hosts(), tmp_path), []
    coordinator.on_change = changes.append
    loop.submit(coordinator.finished()).result()
    assert {(host.status, host.message) for host in coordinator.manifest.hosts} == {("ok", "")}
    margins = farm.margins()
    assert (len(margins), min(margins) > 0) == (HOSTS, True)
    assert 0 < len(changes) < HOSTS / 2


def test_the_report_names_the_straggler(farm, tmp_path):
    findings = jp.load(jp.capture(farm.hosts(45), "50ms", tmp_path)).report().findings
    assert [(finding.kind, finding.hosts) for finding in findings] == [("straggler", [STRAGGLER])]


def test_the_manifest_says_who_began_late(farm, tmp_path):
    capture = jp.capture([farm.hosts()[0], f"late={farm.addresses[1]}"], "50ms", tmp_path)
    punctual, late = json.loads((capture.path / "capture.json").read_text())["hosts"]
    assert (punctual["message"], late["status"]) == ("", "ok")
    assert "s after the shared start" in late["message"]


def test_hung_hosts_delay_no_other_save(farm, tmp_path):
    hung = [f"hung-{at}={address}" for at, address in enumerate(farm.addresses[-20:])]
    coordinator = start(hung + farm.hosts(20), tmp_path, collect_timeout=600)
    wait_until(lambda: len(list(tmp_path.glob(".staging/*/run/*.xplane.pb"))) == 20)
    assert coordinator.running

    async def cancel():
        coordinator.cancel()
        await coordinator.finished()

    loop.submit(cancel()).result()


def test_a_host_that_goes_silent_in_mid_transfer_is_given_up(mock_host, tmp_path):
    large = mock_host(trace=b"x" * 2_000_000)
    sockets = [socket.create_server(("127.0.0.1", 0))]

    def forward(source, target, budget):
        with contextlib.suppress(OSError):
            while budget > 0 and (data := source.recv(65536)):
                target.sendall(data)
                budget -= len(data)

    def relay():
        near, far = sockets[0].accept()[0], socket.create_connection(("127.0.0.1", large.port))
        sockets.extend([near, far])
        threading.Thread(target=forward, args=(near, far, 10**9), daemon=True).start()
        forward(far, near, 500_000)

    threading.Thread(target=relay, daemon=True).start()
    hosts = [f"127.0.0.1:{sockets[0].getsockname()[1]}", mock_host().address]
    coordinator = start(hosts, tmp_path, collect_timeout=2, connect_timeout=2)
    loop.submit(coordinator.finished()).result(timeout=60)
    for each in sockets:
        each.close()
    assert [host.status for host in coordinator.manifest.hosts] == ["timeout", "ok"]


class ScriptedConnection:
    """Each opening takes the next of these seconds, and times out at 0.3."""

    def __init__(self, *seconds):
        self.left = list(seconds)

    async def open(self):
        seconds = self.left.pop(0)
        await asyncio.sleep(min(seconds, 0.3))
        if seconds > 0.3:
            raise silent("host", 0.3)


@pytest.mark.parametrize("slow", ["its peers", "our loop"])
def test_a_timeout_in_a_congested_moment_is_not_believed(slow):
    async def open_all():
        dialler, queued = Dialler(timeout=0.3), ScriptedConnection(9, 0)
        if slow == "our loop":
            asyncio.get_running_loop().call_later(0.01, time.sleep, 0.4)
        peer = ScriptedConnection(0.15 if slow == "its peers" else 0)
        await asyncio.gather(dialler.open(queued), dialler.open(peer))
        return queued.left

    assert asyncio.run(open_all()) == []


def test_a_silent_host_is_otherwise_asked_once():
    connection = ScriptedConnection(9, 0)
    with pytest.raises(HostFault, match="did not answer"):
        asyncio.run(Dialler(timeout=60).open(connection))
    assert connection.left == [0]


def test_the_soft_limit_on_open_files_is_raised_and_put_back(farm, tmp_path):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    low = (psutil.Process().num_fds() + 40, before[1])
    resource.setrlimit(resource.RLIMIT_NOFILE, low)
    try:
        assert jp.capture(farm.hosts(), "50ms", tmp_path).status == "complete"
        wait_until(lambda: resource.getrlimit(resource.RLIMIT_NOFILE) == low, timeout=20)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_past_the_hard_limit_a_capture_is_refused_and_probes_still_work(farm, tmp_path):
    def run(*arguments):
        command = cli_command(*arguments, "--hosts", " ".join(farm.hosts()), "--json")
        limited = ["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh", *command]
        return subprocess.run(limited, capture_output=True, text=True, timeout=200)

    farm.margins()
    refused = run("capture", "--logdir", tmp_path)
    assert (refused.returncode, farm.margins(), list(tmp_path.iterdir())) == (2, [], [])
    assert "ulimit" in refused.stderr
    assert [row["status"] for row in json.loads(run("hosts").stdout)] == ["ok"] * HOSTS
