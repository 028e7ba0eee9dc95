"""A real slurmctld, with four slurmd on loopback."""

import contextlib
import getpass
import json
import re
import socket
import subprocess
from functools import partial

import pytest

import jupyter_profiler as jp
from jupyter_profiler.cluster.discovery import discover
from jupyter_profiler.cluster.slurm import list_nodes
from jupyter_profiler.config import load_profiler
from jupyter_profiler.errors import ForbiddenError, NotFoundError, ProfilerError
from tests.support.daemons import daemon
from tests.support.processes import free_port, run_cli, wait_until

NODES = range(1, 5)
CONFIG = """\
ClusterName=test
SlurmctldHost={machine}({address})
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmctldPidFile={folder}/pid
MailProg=/bin/true
SlurmdSpoolDir={folder}/%n
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/pgid
MessageTimeout=10
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
{nodes}
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def slurm(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def is_up():
    return "UP" in subprocess.run(["scontrol", "ping"], capture_output=True, text=True).stdout


def is_idle(node):
    return slurm("sinfo", "-h", "-n", node, "-o", "%t").strip() == "idle"


@pytest.fixture(scope="module", autouse=True)
def controller(tmp_path_factory, servers_on_path):
    folder, port = tmp_path_factory.mktemp("slurm"), free_port()
    # Slurm's daemons listen either everywhere, or on the address of the machine's name.
    address = socket.gethostbyname(socket.gethostname())
    assert address.startswith("127."), "these tests need this machine's name to resolve to loopback"
    nodes = "\n".join(f"NodeName=gpu0{n} NodeAddr={address} Port={free_port()}" for n in NODES)
    machine = socket.gethostname().partition(".")[0]
    config = folder / "slurm.conf"
    config.write_text(
        CONFIG.format(
            machine=machine, address=address, port=port, user=getpass.getuser(), folder=folder, nodes=nodes
        )
    )
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
        patch.setenv("SLURM_CONF", str(config))
        stack.enter_context(daemon(["slurmctld", "-D"], folder / "log", is_up))
        for node in (f"gpu0{n}" for n in NODES):
            stack.enter_context(
                daemon(["slurmd", "-D", "-N", node], folder / f"{node}.log", partial(is_idle, node))
            )
        yield config


@pytest.fixture(autouse=True)
def cancel_jobs(controller, monkeypatch):
    yield
    monkeypatch.setenv("SLURM_CONF", str(controller))
    address = socket.gethostbyname(socket.gethostname())
    for n in NODES:
        slurm("scontrol", "update", f"NodeName=gpu0{n}", f"NodeAddr={address}")
    slurm("scancel", "--me")
    wait_until(lambda: not slurm("squeue", "-h"), 20)


def submit(*options, running=1):
    script = ("--output=/dev/null", "--wrap=exec sleep 120")
    job = re.search(r"\d+", slurm("sbatch", "--parsable", *options, *script))[0]
    wait_until(lambda: slurm("squeue", "-h", "-j", job, "-o", "%T").count("RUNNING") == running)
    return job


def found(hosts, **arguments):
    return [(host.name, host.address) for host in discover(load_profiler(hosts, **arguments))]


def test_a_jobs_nodes_are_listed_and_captured(mock_host, tmp_path, monkeypatch):
    job = re.search(r"allocation (\d+)", slurm("salloc", "--no-shell", "-N3", "--nodelist=gpu[01-02,04]"))[1]
    slurm("scontrol", "update", "NodeName=gpu[01-04]", "NodeAddr=127.0.0.[1-4]")
    monkeypatch.setenv("SQUEUE_PARTITION", "elsewhere")
    assert found(f"slurm://{job}") == [(f"gpu0{n}", f"127.0.0.{n}:6009") for n in (1, 2, 4)]
    port = mock_host().port
    assert found(f"slurm://{job}:{port}")[0] == (f"gpu01_{port}", f"127.0.0.1:{port}")
    listed = run_cli("hosts", "--hosts", f"slurm://{job}", "--port", port, "--json")
    assert [row["status"] for row in json.loads(listed.stdout)] == ["ok", "unreachable", "unreachable"]
    capture = jp.capture(f"slurm://{job}", "100ms", tmp_path, port=port, match="gpu01")
    assert capture.status == "complete" and (capture.path / "gpu01.xplane.pb").exists()


def test_an_array_and_its_tasks():
    job = submit("--array=0-2%2", "--exclude=gpu[01,04]", running=2)
    assert sorted(node["name"] for node in list_nodes(job)) == ["gpu02", "gpu03"]
    node = slurm("squeue", "-h", "-j", f"{job}_1", "-o", "%N").strip()
    assert [name for name, _ in found(f"slurm://{job}_1")] == [node]
    with pytest.raises(NotFoundError, match=f"job {job}_2 is pending"):
        found(f"slurm://{job}_2")
    with pytest.raises(NotFoundError, match=f"knows no job {job}_9"):
        found(f"slurm://{job}_9")


def test_a_heterogeneous_job_and_its_components():
    job = submit("--nodelist=gpu01", ":", "--nodes=2", "--nodelist=gpu[02-03]", running=2)
    assert [(node["name"], node["role"]) for node in list_nodes(job)] == [
        ("gpu01", "group0"),
        ("gpu02", "group1"),
        ("gpu03", "group1"),
    ]
    assert [node["name"] for node in list_nodes(f"{job}+1")] == ["gpu02", "gpu03"]


def test_pending_ended_and_unknown_jobs_differ():
    job = submit("--hold", running=0)
    with pytest.raises(NotFoundError, match=rf"job {job} is pending \(JobHeld"):
        found(f"slurm://{job}")
    slurm("scancel", job)
    with pytest.raises(NotFoundError, match=f"job {job} has ended as CANCELLED"):
        found(f"slurm://{job}")
    unknown = run_cli("hosts", "--hosts", "slurm://99999")
    assert unknown.returncode == 2 and "Slurm knows no job 99999" in unknown.stderr


def test_a_controller_that_is_down(controller, tmp_path, monkeypatch):
    settings = re.sub(r"SlurmctldPort=\d+", f"SlurmctldPort={free_port()}", controller.read_text())
    (tmp_path / "slurm.conf").write_text(settings.replace("MessageTimeout=10", "MessageTimeout=1"))
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    with pytest.raises(ProfilerError, match=r"controller cannot be reached.*Unable to contact"):
        found("slurm://1")


def test_a_user_who_cannot_authenticate(controller, tmp_path, monkeypatch):
    munge = f"AuthType=auth/munge\nAuthInfo=socket={tmp_path / 'absent'}"
    (tmp_path / "slurm.conf").write_text(controller.read_text().replace("AuthType=auth/none", munge))
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    with pytest.raises(ForbiddenError, match="does not let you look up job 1"):
        found("slurm://1")
