import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import jupyter_profiler as jp
from jupyter_profiler.cluster import registry
from tests.support.processes import cli_command, free_port, run_cli, wait_until

SHOWS_ITSELF = """
import multiprocessing, os, sys
def child():
    print(__name__, "jupyter_profiler" in sys.modules)
if __name__ == "__main__":
    process = multiprocessing.get_context("spawn").Process(target=child)
    process.start()
    process.join()
    print(sys.argv, sys.path, __file__, __spec__ and __spec__.name, sorted(globals()), sorted(os.environ))
    print(os.environ["PYTHONPATH"], sys.customized, input())
    def fail():
        raise KeyError("mine")
    sys.exit(7) if "exit" in sys.argv else fail()
"""
TWO_RANKS = """
import os, torch, torch.distributed as dist
dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(3))))
optimizer = torch.optim.SGD(model.parameters(), lr=0)
x = torch.randn(6144 if dist.get_rank() == 1 else 512, 256)
while True:
    optimizer.zero_grad()
    model(x).mean().backward()
    optimizer.step()
    open(f"training-{dist.get_rank()}", "w").close()
"""


@pytest.mark.parametrize(
    "target", [["job/train.py", "--help", "-m", "--", "a b"], ["-m", "job.train", "exit"]]
)
def test_a_script_cannot_tell_it_from_python(tmp_path, target):
    for file, text in (
        ("job/train.py", SHOWS_ITSELF),
        ("own/sitecustomize.py", "import sys; sys.customized = 1"),
    ):
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).write_text(text)
    settings = {"cwd": tmp_path, "input": "typed", "env": {**os.environ, "PYTHONPATH": str(tmp_path / "own")}}
    plain = subprocess.run([sys.executable, *target], capture_output=True, text=True, **settings)
    ours = run_cli("run", *target, **settings)
    assert "1 typed" in plain.stdout
    assert (ours.returncode, ours.stdout, ours.stderr) == (plain.returncode, plain.stdout, plain.stderr)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_script_has_an_agent_and_gets_its_signals(tmp_path, number):
    (tmp_path / "train.py").write_text("import time; print(flush=True); time.sleep(100)")
    with subprocess.Popen(cli_command("run", "train.py"), cwd=tmp_path, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        listed = [agent.name for agent in registry.local_agents()]
        job.send_signal(number)
    assert (listed, job.returncode, registry.local_agents()) == ([f"train-{job.pid}"], -number, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["absent.py"], "no script"), (["--listen", "127.0.0.1:6010", "-m", "this"], "needs a token")],
)
def test_bad_usage_is_refused_before_the_script_starts(arguments, cause):
    done = run_cli("run", *arguments)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)


def torchrun(*arguments):
    rendezvous = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    return ["-m", "torch.distributed.run", *rendezvous, *arguments]


def test_each_rank_under_torchrun_is_traced_and_the_slow_one_named(tmp_path):
    (tmp_path / "train.py").write_text(TWO_RANKS)
    ours = Path(sys.executable).with_name("jupyter-profiler")
    command = [sys.executable, *torchrun("--no-python", ours, "run", "train.py")]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "GLOO_SOCKET_IFNAME": "lo"}) as job:
        try:
            wait_until(lambda: job.poll() is not None or len(list(tmp_path.glob("training-*"))) == 2, 120)
            capture = jp.capture(duration="2s", logdir=tmp_path / "logs")
        finally:
            job.terminate()
    assert [(host.name, host.status) for host in capture.hosts] == [("rank-0", "ok"), ("rank-1", "ok")]
    findings = json.loads(run_cli("report", capture.path, "--json").stdout)["findings"]
    assert (findings[0]["kind"], findings[0]["host"]) == ("straggler", "rank-1")


@pytest.mark.parametrize("outermost", ["torchrun", "run"])
def test_the_other_ways_to_launch_give_each_rank_one_agent(tmp_path, outermost):
    (tmp_path / "train.py").write_text(
        "import os, sys, time\nassert sys.stdout.write_through\n"
        "open('started-' + os.environ['RANK'], 'w').close(); time.sleep(100)"
    )
    command = [sys.executable, *torchrun("-m", "jupyter_profiler", "run", "train.py")]
    with subprocess.Popen(
        cli_command("run", *torchrun("train.py")) if outermost == "run" else command, cwd=tmp_path
    ) as job:
        try:
            wait_until(lambda: job.poll() is not None or len(list(tmp_path.glob("started-*"))) == 2)
            assert sorted(agent.name for agent in registry.local_agents()) == ["rank-0", "rank-1"]
        finally:
            job.terminate()
