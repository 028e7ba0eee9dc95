"""Real TensorFlow workers that share no disk with the capturing process."""

import json
import sys
from pathlib import Path

import jupyter_profiler as jp
from tests.support.namespaces import WORKER_PORT, network

# Prints a line when the window opens, and then the outcome.
CAPTURE = """
import json, sys
from jupyter_profiler.api import RunningCapture
from jupyter_profiler.config import load_profiler

def watch(state, phases=set()):
    if state.get("phase") == "recording" and not phases:
        phases.add("recording")
        print("recording", flush=True)

running = RunningCapture(load_profiler(hosts=sys.argv[1], logdir=sys.argv[2]), {"duration": "3s"})
print(json.dumps(running.result(watch).to_json()))
"""


def test_traces_come_over_the_wire_and_a_host_that_is_cut_off_costs_only_itself(
    old_tensorflow_python, tmp_path
):
    pythons = {"new": sys.executable, "old": old_tensorflow_python, "cut": sys.executable}
    with network(len(pythons)) as (hub, plugged):
        machines = dict(zip(pythons, plugged, strict=True))
        for machine in plugged:
            machine.run("mount", "-t", "tmpfs", "tmpfs", tmp_path)
        workers = [machines[name].start_worker(python) for name, python in pythons.items()]
        assert [worker.stdout.readline() for worker in workers] == ["training\n"] * len(workers)

        hosts = " ".join(f"{name}={machine.address}:{WORKER_PORT}" for name, machine in machines.items())
        capturing = hub.start(sys.executable, "-c", CAPTURE, hosts, tmp_path)
        assert capturing.stdout.readline() == "recording\n"
        machines["cut"].run("ip", "link", "set", "eth0", "down")
        # Left to TCP, the wait for the cut host would never end.
        capture = json.loads(capturing.communicate(timeout=60)[0])

        on_own_disk = {name: machines[name].run("find", tmp_path, "-type", "f") for name in ("new", "old")}
        assert [worker.poll() for worker in workers] == [None] * len(workers)

    statuses = {host["name"]: host["status"] for host in capture["hosts"]}
    assert (capture["status"], statuses) == (
        "partial",
        {"new": "ok", "old": "not_delivered", "cut": "timeout"},
    )
    assert (on_own_disk["new"], Path(on_own_disk["old"].strip()).name) == ("", "old.xplane.pb")
    assert sorted(file.name for file in Path(capture["path"]).iterdir()) == ["capture.json", "new.xplane.pb"]
    assert "MatMul" in str(
        jp.load(capture["path"]).sql("select distinct name from events where name like '%MatMul'")
    )
    assert not any(Path(f"/proc/{machine.pid}").exists() for machine in (hub, *plugged))
