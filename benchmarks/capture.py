"""A 1 s capture of the demo job's three workers, beside TensorFlow's own client; and the server's start.

Run with `python -m benchmarks.capture`.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import Measurement, compile_bytecode, hardware, measure, print_table, spread
from jupyter_profiler.demo.job import Job, demo_job

ROUNDS = 5
SERVER_ROUNDS = 11

# Each prints last the seconds that its call took.
OURS = """
import sys, time
from jupyter_profiler import capture
started = time.perf_counter()
capture(sys.argv[1], duration="1s", logdir=sys.argv[2])
print(time.perf_counter() - started)
"""
PEER = """
import sys, time
import tensorflow as tf
started = time.perf_counter()
tf.profiler.experimental.client.trace(sys.argv[1], sys.argv[2], 1000)
print(time.perf_counter() - started)
"""
SERVER = """
import sys, time
started = time.perf_counter()
from jupyter_server.serverapp import ServerApp
app = ServerApp.instance()
app.initialize(["--allow-root", "--port=0", *sys.argv[1:]])
print(time.perf_counter() - started)
assert ("jupyter_profiler.server.app" in sys.modules) == (len(sys.argv) == 1)
"""
# Reads the start times with TensorFlow's schema, so that the check owes nothing to our code.
START_SPREADS = """
import json, pathlib, sys
from tensorflow.tsl.profiler.protobuf.xplane_pb2 import XSpace

def start_ns(file):
    plane = next(p for p in XSpace.FromString(file.read_bytes()).planes if p.name == "Task Environment")
    names = plane.stat_metadata
    return next(s.uint64_value for s in plane.stats if names[s.metadata_id].name == "profile_start_time")

spreads = {}
for run in pathlib.Path(sys.argv[1]).glob("*/*/plugins/profile/*"):
    starts = [start_ns(file) for file in run.glob("*.xplane.pb")]
    assert len(starts) == 3, run
    spreads.setdefault(run.parts[-5], []).append((max(starts) - min(starts)) / 1e6)
print(json.dumps(spreads))
"""
TITLES = {
    "python": "`jp.capture`",
    "cli": "`jupyter-profiler capture`",
    "peer": "`tf.profiler.experimental.client.trace`",
}


def capture_commands(job: Job) -> dict[str, list[str | Path]]:
    """Each takes the log dir as its last argument."""
    cli = Path(sys.executable).with_name("jupyter-profiler")
    addresses = ",".join(f"grpc://{worker.address}" for worker in job.workers)
    return {
        "python": [sys.executable, "-c", OURS, job.hosts],
        "cli": [cli, "capture", "--hosts", job.hosts, "--duration", "1s", "--logdir"],
        "peer": [sys.executable, "-c", PEER, addresses],
    }


def benchmark_capture(folder: Path) -> None:
    results: dict[str, list[Measurement]] = {client: [] for client in TITLES}
    with demo_job(folder / "job") as job:
        job.wait_until_training()
        for turn in range(ROUNDS):
            for client, command in capture_commands(job).items():
                results[client].append(measure([*command, folder / "logs" / client / str(turn)]))
    start_spreads = json.loads(measure([sys.executable, "-c", START_SPREADS, folder / "logs"]).stdout)
    peer_seconds = median(run.seconds for run in results["peer"])
    print_table(
        ["client", "the call, s", "whole process, s", "to the peer", "peak memory, MB", "starts apart, ms"],
        (
            [
                TITLES[client],
                "" if client == "cli" else spread(float(run.stdout.split()[-1]) for run in runs),
                spread(run.seconds for run in runs),
                f"{median(run.seconds for run in runs) / peer_seconds:.2f}",
                f"{max(run.peak_mb for run in runs):.0f}",
                spread(start_spreads[client], digits=1),
            ]
            for client, runs in results.items()
        ),
    )


def benchmark_server_start() -> None:
    disabled_by_title = {
        "with the extension": [],
        "without it": ["jupyter_profiler"],
        "without it or jupyter-server-proxy": ["jupyter_profiler", "jupyter_server_proxy"],
    }
    seconds: dict[str, list[float]] = {title: [] for title in disabled_by_title}
    for _ in range(SERVER_ROUNDS):
        for title, disabled in disabled_by_title.items():
            flags = [f"--ServerApp.jpserver_extensions={name}=False" for name in disabled]
            seconds[title].append(float(measure([sys.executable, "-c", SERVER, *flags]).stdout))
    enabled = seconds["with the extension"]
    print_table(
        ["server", "start, s", "saved, s"],
        (
            [title, spread(times), f"{median(a - b for a, b in zip(enabled, times, strict=True)):.2f}"]
            for title, times in seconds.items()
        ),
    )


if __name__ == "__main__":
    compile_bytecode()
    print(hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark_capture(Path(scratch))
    benchmark_server_start()
